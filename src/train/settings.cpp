#include "train/settings.hpp"

#include "train/monitor.hpp"

namespace gradus {
namespace {

constexpr std::string_view setting_prefix = "setting.";

}  // namespace

Metadata run_settings(const FitOptions& options, const Dataset& train) {
  const auto identify = [](const Dataset& data) {
    return concat_text(data.size(), " samples, hash ", data.fingerprint());
  };
  Metadata settings = options.settings;
  settings.merge(
      Metadata{{"data", identify(train)},
               {"validation data", options.validation ? identify(*options.validation) : "none"},
               {"test data", options.test ? identify(*options.test) : "none"},
               {"batch-size", to_text(options.batch_size)},
               {"shuffle", to_text(options.shuffle)},
               {"seed", to_text(options.seed.value_or(0))},
               {"crop", to_text(options.augmentation.crop_padding)},
               {"flip", to_text(options.augmentation.flip)},
               {"patience", to_text(options.patience)},
               {"micro-batches", to_text(options.micro_batches)},
               {"clip-norm", to_text(options.clip_norm)},
               {"clip-value", to_text(options.clip_value)}});
  // Only where they are used, as the files of earlier versions have neither.
  if (!options.metrics.empty()) {
    std::vector<std::string> names;
    names.reserve(options.metrics.size());
    for (const Metric& metric : options.metrics) {
      names.push_back(metric.name);
    }
    settings.emplace("metrics", join_text(names));
  }
  if (!follows_loss(options.monitor)) {
    settings.emplace("monitor", describe(options.monitor));
  }
  return settings;
}

Metadata all_settings(const Checkpoint& checkpoint) {
  std::vector<std::string> layers;
  checkpoint.model.for_each_module([&](const std::string& /*prefix*/, nn::Module& module) {
    layers.push_back(module.describe());
  });
  std::vector<std::string> groups;
  groups.reserve(checkpoint.optimizer.group_count());
  for (std::size_t group = 0; group < checkpoint.optimizer.group_count(); ++group) {
    groups.push_back(checkpoint.optimizer.describe(group));
  }
  Metadata settings = checkpoint.settings;
  settings.merge(Metadata{
      {"model", join_text(layers, " ")},
      {"optimizer", join_text(groups, " ")},
      {"schedule", checkpoint.scheduler != nullptr ? checkpoint.scheduler->describe() : "none"}});
  return settings;
}

Metadata settings_to_metadata(const Metadata& settings) {
  Metadata metadata;
  for (const auto& [name, value] : settings) {
    metadata.emplace(concat_text(setting_prefix, name), value);
  }
  return metadata;
}

Metadata settings_from_metadata(const Metadata& metadata) {
  Metadata settings;
  for (const auto& [key, value] : metadata) {
    if (key.starts_with(setting_prefix)) {
      settings.emplace(key.substr(setting_prefix.size()), value);
    }
  }
  return settings;
}

void check_unchanged(Metadata saved, Metadata present) {
  Metadata all = saved;
  all.insert(present.begin(), present.end());
  std::string changes;
  for (const auto& [name, value] : all) {
    if (saved[name] != present[name]) {
      changes +=
          concat_text("\n  ", name, " was '", saved[name], "', and is now '", present[name], "'");
    }
  }
  throw_unless(changes.empty(), "it was saved with other settings", changes);
}

}  // namespace gradus
