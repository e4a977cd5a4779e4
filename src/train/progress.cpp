#include "train/progress.hpp"

#include <tuple>

#include "gradus/ops/create.hpp"

namespace gradus {
namespace {

// The fields that are saved, in the file's order.
auto fields(std::convertible_to<Progress> auto& p) {
  return std::tie(p.planned_epochs, p.step, p.best_epoch, p.loss_sum, p.samples, p.seconds,
                  p.last_lr);
}

auto fields(std::convertible_to<EpochReport> auto& r) {
  return std::tie(r.epoch, r.step, r.train_loss, r.lr, r.seconds, r.validation.loss,
                  r.validation.accuracy, r.test.loss, r.test.accuracy);
}

template <class Record>
constexpr Index field_count = std::tuple_size_v<decltype(fields(std::declval<Record&>()))>;

void append_fields(const auto& record, std::vector<double>& values) {
  std::apply([&](auto... field) { (values.push_back(static_cast<double>(field)), ...); },
             fields(record));
}

void read_fields(auto& record, const Tensor& values) {
  Index next = 0;
  const auto read = [&]<class Field>(Field& field) {
    field = values[next++].to(dtype_of<Field>()).template item<Field>();
  };
  std::apply([&](auto&... field) { (read(field), ...); }, fields(record));
}

}  // namespace

TensorMap Progress::to_tensors() const {
  std::vector<double> position;
  append_fields(*this, position);
  std::vector<double> reports;
  for (const EpochReport& report : history) {
    append_fields(report, reports);
  }
  TensorMap tensors = with_prefix("best.", best_weights);
  tensors.emplace("position", tensor(position));
  tensors.emplace("history", tensor(reports, {std::ssize(history), field_count<EpochReport>}));
  return tensors;
}

Progress Progress::from_tensors(const TensorMap& tensors) {
  throw_unless(tensors.contains("position") && tensors.contains("history"),
               "it was not saved by fit");
  Progress progress;
  read_fields(progress, tensors.at("position"));
  const Tensor& reports = tensors.at("history");
  for (Index i = 0; i < reports.size(0); ++i) {
    read_fields(progress.history.emplace_back(), reports[i]);
  }
  throw_unless(progress.best_epoch >= 0 && progress.best_epoch <= reports.size(0),
               "its best epoch is not in its history");
  progress.best_weights = under_prefix("best.", tensors);
  return progress;
}

}  // namespace gradus
