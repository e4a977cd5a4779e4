#include "train/progress.hpp"

#include "gradus/ops/create.hpp"
#include "train/fields.hpp"
#include "train/monitor.hpp"

namespace gradus {
namespace {

constexpr Index report_size = std::tuple_size_v<decltype(fields_of(std::declval<EpochReport&>()))>;

// In the file's order.
auto position_fields(auto& p) {
  return std::tie(p.planned_epochs, p.step, p.best_epoch, p.loss_sum, p.samples, p.seconds,
                  p.last_lr);
}

// Each metric has a tensor [epochs] for each of these, under a key such as "validation.f1".
constexpr std::pair<const char*, Score EpochReport::*> scored_sets[] = {
    {"validation.", &EpochReport::validation}, {"test.", &EpochReport::test}};

void save_metrics(const std::vector<EpochReport>& history, TensorMap& tensors) {
  for (const auto& [prefix, set] : scored_sets) {
    for (const auto& [name, latest] : (history.back().*set).metrics) {
      std::vector<double> values;
      values.reserve(history.size());
      for (const EpochReport& report : history) {
        values.push_back(score_named(name, report.*set));
      }
      tensors.emplace(prefix + name, tensor(values));
    }
  }
}

void restore_metrics(const TensorMap& tensors, std::vector<EpochReport>& history) {
  for (const auto& [prefix, set] : scored_sets) {
    for (const auto& [name, saved] : under_prefix(prefix, tensors)) {
      const std::vector<double> values = saved.to_vector<double>();
      throw_unless(values.size() == history.size(), "its record of the run is damaged");
      for (std::size_t epoch = 0; epoch < values.size(); ++epoch) {
        (history[epoch].*set).metrics[name] = values[epoch];
      }
    }
  }
}

}  // namespace

TensorMap Progress::to_tensors() const {
  std::vector<double> position;
  append_fields(position_fields(*this), position);
  append_fields(std::tie(first_order), position);
  std::vector<double> reports;
  append_history(history, reports);
  TensorMap tensors = with_prefix("best.", best_weights);
  tensors.emplace("position", tensor(position));
  tensors.emplace("history", tensor(reports, {std::ssize(history), report_size}));
  if (!history.empty()) {
    save_metrics(history, tensors);
  }
  if (schedule_marks != 0) {
    tensors.emplace("schedule_marks", Operand(schedule_marks).tensor());
  }
  return tensors;
}

Progress Progress::from_tensors(const TensorMap& tensors) {
  throw_unless(tensors.contains("position") && tensors.contains("history"),
               "it was not saved by fit");
  Progress progress;
  const std::vector<double> position = tensors.at("position").to_vector<double>();
  std::span<const double> unread = position;
  take_fields(position_fields(progress), unread);
  if (!unread.empty()) {  // the runs of Gradus 0.1 all began at 0, and did not say so
    take_fields(std::tie(progress.first_order), unread);
  }
  progress.history = history_from(tensors.at("history").to_vector<double>());
  restore_metrics(tensors, progress.history);
  if (tensors.contains("schedule_marks")) {
    progress.schedule_marks = tensors.at("schedule_marks").item();
  }
  throw_unless(progress.best_epoch <= std::ssize(progress.history),
               "its best epoch is not in its history");
  progress.best_weights = under_prefix("best.", tensors);
  return progress;
}

}  // namespace gradus
