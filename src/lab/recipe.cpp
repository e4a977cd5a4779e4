#include "gradus/lab/recipe.hpp"

#include <zlib.h>

#include "gradus/nn/language.hpp"
#include "gradus/nn/summary.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/losses.hpp"
#include "gradus/optim/registry.hpp"
#include "gradus/optim/scheduler.hpp"
#include "gradus/train/batches.hpp"
#include "gradus/train/prepare.hpp"
#include "lab/facts.hpp"
#include "lab/format_1.hpp"
#include "lab/model_file.hpp"
#include "lab/unseen_rows.hpp"

namespace gradus::lab {
namespace {

std::string suitable_model(const Task& task, const Recipe& recipe) {
  // Weights that come with no description were not made for finely coded inputs.
  if (can_code_anew(task) && recipe.init.empty() && recipe.coding != Coding::format_1) {
    return "tabular";
  }
  const Shape sample = task.train.sample_shape();
  constexpr Index smallest_side = 8;
  const bool is_image = sample.size() == 3 && std::min(sample[1], sample[2]) >= smallest_side;
  return is_image ? "cnn" : "mlp";
}

// Smoothing shapes the training signal only, so that test losses stay comparable between runs.
LossFunction smoothed_loss(double smoothing) {
  return [smoothing](const Tensor& output, const Tensor& target) {
    return cross_entropy(output, target, {.label_smoothing = is_grad_enabled() ? smoothing : 0});
  };
}

// By their values, so that a run can resume after the file has moved.
std::string identify(const TensorMap& weights) {
  uLong checksum = 0;
  for (const auto& [key, weight] : weights) {
    const Array values = weight.array().contiguous();
    checksum = crc32_z(checksum, values.data<Bytef>(), values.numel() * byte_size(values.dtype()));
  }
  return weights.empty() ? "none" : concat_text("weights with the checksum ", checksum);
}

// The options that are usually off, as they are written on the command line.
std::string extras_text(const Recipe& recipe) {
  std::vector<std::string> extras;
  const auto note_if = [&](bool used, const auto&... parts) {
    if (used) {
      extras.push_back(concat_text(parts...));
    }
  };
  note_if(!recipe.shuffle, "--no-shuffle");
  note_if(recipe.augmentation.crop_padding > 0, "--crop ", recipe.augmentation.crop_padding);
  note_if(recipe.augmentation.flip, "--flip");
  note_if(recipe.label_smoothing > 0, "--label-smoothing ", recipe.label_smoothing);
  note_if(recipe.micro_batches > 1, "--micro-batches ", recipe.micro_batches);
  note_if(recipe.clip_norm > 0, "--clip-norm ", recipe.clip_norm);
  note_if(recipe.clip_value > 0, "--clip-value ", recipe.clip_value);
  return join_text(extras, " ");
}

UnseenTask prepare_for(const Recipe& recipe, const Task& task, double validation,
                       const SeenRows& seen, bool needs_validation) try {
  const Preparation preparation{validation, *recipe.coding};
  if (preparation.coding == Coding::format_1) {
    return {prepare_as_format_1(task, validation)};
  }
  return recipe.init.empty() ? UnseenTask{prepare(task, preparation)}
                             : prepare_unseen(task, preparation, seen, needs_validation);
} catch (const Error& error) {
  const bool is_about_a_split = std::string_view(error.what()).starts_with("hold_out");
  throw_error(error.what(), is_about_a_split
                                ? "; to do without validation rows, give --epochs N --validation 0"
                                : "");
}

// Weights make sense only on inputs prepared as theirs were.
Normalization choose_normalization(const Recipe& recipe, const Dataset& train,
                                   const Normalization& of_the_weights) {
  if (!recipe.normalize || !of_the_weights.mean.empty()) {
    return of_the_weights;
  }
  Normalization fitted = fit_normalization(train);
  if (recipe.coding == Coding::format_1) {
    std::ranges::replace(fitted.deviation, std::numeric_limits<double>::infinity(), 1.0);
  }
  return fitted;
}

// With a last layer that takes its size from the task.
std::string with_free_outputs(const std::string& model) {
  std::vector<std::string> words = nn::layer_words(model);
  if (!words.empty() && words.back().starts_with("linear:")) {
    words.back() = "linear";
  }
  return join_text(words, " ");
}

// The weights, with the model's own in place of those for its last layer that has any.
TensorMap with_new_last_layer(TensorMap weights, const nn::Sequential& model) {
  Index last = model.size() - 1;
  while (nn::parameter_count(model[last]) == 0) {
    --last;
  }
  const std::string prefix = concat_text(last, ".");
  std::erase_if(weights, [&](const auto& entry) { return entry.first.starts_with(prefix); });
  weights.merge(with_prefix(prefix, model[last].state_dict()));
  return weights;
}

}  // namespace

Task load_task_for(const Recipe& recipe, const std::string& name_or_path, DataOptions options) {
  if (!recipe.init.empty()) {
    if (const ModelFile start = read_model_file(recipe.init); !start.model.empty()) {
      options.schema = start.schema;
    }
  }
  options.coding = recipe.coding == Coding::format_1 ? Coding::format_1 : options.coding;
  return load_task(name_or_path, options);
}

void Recipe::check(const std::string& optimizer) const {
  const auto rule = optim::make_sample(optimizer.empty() ? "adam" : optimizer);
  const optim::Scheduler scheduler(*rule, schedule.empty() ? "constant" : schedule, {1, 1});
  if (!model.empty()) {
    nn::check_words(model);
  }
}

Setup::Setup(const Task& task, Recipe given, Index default_epochs, double default_validation,
             bool needs_validation)
    : recipe(std::move(given)),
      data_name(task.name),
      train(task.train),
      fit{.epochs = recipe.epochs.value_or(default_epochs),
          .batch_size = recipe.batch_size.value_or(FitOptions().batch_size),
          .shuffle = recipe.shuffle,
          .seed = recipe.seed,
          .schedule = recipe.schedule.empty() ? FitOptions().schedule : recipe.schedule,
          .augmentation = recipe.augmentation,
          .micro_batches = recipe.micro_batches,
          .clip_norm = recipe.clip_norm,
          .clip_value = recipe.clip_value} {
  const ModelFile start = recipe.init.empty() ? ModelFile() : read_model_file(recipe.init);
  initial_weights = start.weights;
  const bool knows_inputs =
      start.model.empty() || start.schema.sample_shape == train.sample_shape();
  seen = recipe.init.empty() ? SeenRows() : knows_inputs ? start.seen : SeenRows::unknown();
  throw_unless(recipe.coding != Coding::fine || (can_code_anew(task) && start.model.empty()),
               "--inputs fine is for tables, and for models that do not bring their own inputs");
  if (recipe.model.empty() && start.model.empty()) {
    recipe.model = suitable_model(task, recipe);
  }
  const bool likes_bins = recipe.model == "tabular" && can_code_anew(task) && start.model.empty();
  recipe.coding = recipe.coding.value_or(likes_bins ? Coding::fine : Coding::plain);

  const double share = recipe.validation.value_or(default_validation);
  const bool has_own_validation = task.validation && !recipe.validation;
  const UnseenTask unseen = prepare_for(recipe, task, has_own_validation ? 0 : share, seen,
                                        needs_validation || recipe.validation > 0.0);
  const Task& prepared = unseen.task;
  caution = unseen.caution;
  data_notes = prepared.notes;
  test_origins = prepared.test_origins;
  schema = prepared.schema;
  schema.sample_shape = prepared.train.sample_shape();
  schema.pixels = prepared.train.has_pixels();
  const Normalization normalization =
      choose_normalization(recipe, prepared.train, start.normalization);

  if (!start.model.empty()) {
    throw_unless(schema.features == start.schema.features, "the model in '", recipe.init,
                 "' has other inputs than this data; in C++, load it with load_task_for");
    new_last_layer = schema.class_names != start.schema.class_names ||
                     schema.target_scale != start.schema.target_scale;
  }
  if (recipe.model.empty()) {
    recipe.model = new_last_layer ? with_free_outputs(start.model) : start.model;
  }
  if (recipe.label_smoothing > 0) {
    throw_unless(!schema.is_regression(), "--label-smoothing needs classes, not regression");
    fit.loss = smoothed_loss(recipe.label_smoothing);
  }
  fit.settings = {{"label-smoothing", to_text(recipe.label_smoothing)},
                  {"validation", to_text(share)},
                  {"normalize", to_text(recipe.normalize)},
                  {"init", identify(initial_weights)}};
  if (recipe.coding != Coding::format_1) {
    fit.settings[coding_setting] = recipe.coding == Coding::fine ? "fine" : "plain";
  }
  train = prepared.train.normalized(normalization);
  fit.test = prepared.test.normalized(normalization);
  if (prepared.validation && recipe.validation != 0.0) {
    fit.validation = prepared.validation->normalized(normalization);
  }
}

nn::Sequential Setup::make_model(std::uint64_t seed) const {
  manual_seed(seed);
  const Index outputs = schema.outputs();
  nn::Sequential model = nn::make(recipe.model, train.sample_shape(), outputs);
  throw_unless(nn::parameter_count(model) > 0,
               "the model has no weights to train; end it with 'flatten linear'");
  {
    const NoGrad no_grad;
    const nn::EvalMode eval(model);
    const Shape result = model(zeros(train.sample_shape().with_inserted(0, 0))).shape().without(0);
    throw_unless(result == Shape{outputs}, "the model gives ", result,
                 " for each sample, but the data needs [", outputs,
                 "]; end it with 'flatten linear'");
  }
  if (!recipe.init.empty()) {
    copy_tensors(concat_text("the weights in '", recipe.init, "' do not match the model"),
                 new_last_layer ? with_new_last_layer(initial_weights, model) : initial_weights,
                 model.state_dict());
  }
  return model;
}

optim::RunLength Setup::length() const {
  return {fit.epochs, steps_per_epoch(train.size(), fit.batch_size)};
}

Index Setup::epochs_covering(Index least_epochs, Index least_steps) const {
  return std::max(least_epochs, pieces_in(least_steps, length().steps_per_epoch));
}

const Dataset& Setup::test() const {
  throw_unless(fit.test.has_value(), "the setup has no test set");
  return *fit.test;
}

Assessment Setup::assess(nn::Module& model, const Dataset& data) const {
  return lab::assess(predict(model, data), data, train, schema);
}

std::vector<std::vector<std::string>> Setup::facts() const {
  const std::string validation =
      fit.validation ? concat_text(fit.validation->size(), " validation, ") : "";
  std::string length = to_text(fit.epochs);
  if (fit.patience >= fit.epochs) {
    length += ", of which the one with the best validation loss is kept";
  } else if (fit.patience > 0) {
    length = concat_text("up to ", length, ", or until ", fit.patience,
                         " bring no better validation loss");
  }
  std::vector<std::vector<std::string>> rows{
      {"data", concat_text(data_name, ": ", train.size(), " training, ", validation, test().size(),
                           " test samples of ", train.sample_shape(), ", ",
                           schema.is_regression() ? "regression"
                                                  : concat_text(schema.outputs(), " classes"),
                           train.normalization().mean.empty() ? "" : ", normalised")},
      {"model", concat_text(recipe.model, " (", nn::parameter_count(make_model(recipe.seed)),
                            " parameters)", recipe.init.empty() ? "" : ", from " + recipe.init)},
      {"epochs", length},
      {"batch size", to_text(fit.batch_size)},
      {"schedule", fit.schedule}};
  if (new_last_layer) {
    rows.insert(
        rows.begin() + 2,
        {"init", "a new last layer, since the data's classes or target are not the model's"});
  }
  if (!caution.empty()) {
    rows.push_back({"caution", caution});
  }
  const Rows noted = facts_from(data_notes);
  rows.insert(rows.begin() + 1, noted.begin(), noted.end());
  if (const std::string extras = extras_text(recipe); !extras.empty()) {
    rows.push_back({"also", extras});
  }
  return rows;
}

}  // namespace gradus::lab
