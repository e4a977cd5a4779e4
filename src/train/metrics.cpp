#include "train/metrics.hpp"

#include <algorithm>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/join.hpp"

namespace gradus {
namespace {

// Adding up over several outputs, as a loss does, would make nonsense of most metrics.
void check_takes(const Metric& metric, std::size_t tensors) {
  throw_unless(tensors == 1 || metric.measure.takes_lists(), "the metric '", metric.name,
               "' takes one output and one target, but there are ", tensors,
               "; let it take two std::vector<Tensor>");
}

// For a metric with no `from_sums`.
TensorList join_for(const Metric& metric, const std::vector<TensorList>& batches) try {
  return join_batches(batches);
} catch (const Error& error) {
  throw_error("the metric '", metric.name,
              "' needs batches that can be joined, or else a from_sums: ", error.what());
}

}  // namespace

void check_metrics(const std::vector<Metric>& metrics, const Dataset& data) {
  for (auto metric = metrics.begin(); metric != metrics.end(); ++metric) {
    const std::string& name = metric->name;
    const bool is_repeated =
        std::any_of(metrics.begin(), metric, [&](const Metric& m) { return m.name == name; });
    throw_unless(!is_repeated && !name.empty() && name != "loss" && name != "accuracy",
                 "each metric needs a name of its own, other than 'loss' and 'accuracy', but one "
                 "is called '",
                 name, "'");
    check_takes(*metric, data.target_count());
  }
}

TensorList join_batches(const std::vector<TensorList>& batches) {
  TensorList joined;
  for (std::size_t place = 0; place < batches[0].size(); ++place) {
    std::vector<Tensor> parts;
    parts.reserve(batches.size());
    for (const TensorList& batch : batches) {
      throw_unless(batch.size() == batches[0].size(),
                   "the model must give as many outputs for each batch, but it gave ",
                   batches[0].size(), " and ", batch.size());
      parts.push_back(batch[place]);
    }
    joined.push_back(cat(parts));
  }
  return joined;
}

MetricTally::MetricTally(const std::vector<Metric>& metrics)
    : metrics_(metrics),
      sums_(metrics.size()),
      keeps_batches_(std::any_of(metrics.begin(), metrics.end(),
                                 [](const Metric& metric) { return !metric.from_sums; })) {}

void MetricTally::add(const TensorList& outputs, const TensorList& targets) {
  for (std::size_t i = 0; i < metrics_.size(); ++i) {
    const Metric& metric = metrics_[i];
    check_takes(metric, outputs.size());
    if (metric.from_sums) {
      const Tensor part = metric.measure(outputs, targets).to(DType::f64);
      const Shape& shape = sums_[i].defined() ? sums_[i].shape() : part.shape();
      throw_unless(part.shape() == shape, "the metric '", metric.name,
                   "' must give sums of one shape, but it gave ", shape, " and ", part.shape());
      sums_[i] = sums_[i].defined() ? sums_[i] + part : part.clone();
    }
  }
  if (keeps_batches_) {
    outputs_.push_back(outputs);
    targets_.push_back(targets);
  }
}

double MetricTally::value(std::size_t metric) const {
  const Metric& asked = metrics_[metric];
  if (asked.from_sums) {
    return asked.from_sums(sums_[metric]);
  }
  const Tensor score = asked.measure(join_for(asked, outputs_), join_for(asked, targets_));
  throw_unless(score.numel() == 1, "the metric '", asked.name,
               "' must give one number, but it gave the shape ", score.shape());
  return score.item();
}

}  // namespace gradus
