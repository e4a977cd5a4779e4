#pragma once

#include "gradus/train/evaluate.hpp"

namespace gradus {

// Throws for a name that is taken, or for a metric that cannot take the data's targets.
void check_metrics(const std::vector<Metric>& metrics, const Dataset& data);

// Each tensor of the lists, end to end with those at the same place in the others.
TensorList join_batches(const std::vector<TensorList>& batches);

// Works out a user's metrics from a data set's batches. They must outlive it.
class MetricTally {
 public:
  explicit MetricTally(const std::vector<Metric>& metrics);

  void add(const TensorList& outputs, const TensorList& targets);
  double value(std::size_t metric) const;

 private:
  const std::vector<Metric>& metrics_;
  std::vector<Tensor> sums_;  // for each metric that is made from sums
  bool keeps_batches_;        // for the others
  std::vector<TensorList> outputs_;
  std::vector<TensorList> targets_;
};

}  // namespace gradus
