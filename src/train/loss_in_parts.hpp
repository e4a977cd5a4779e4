#pragma once

#include "gradus/train/criterion.hpp"

namespace gradus {

// Rows [first, end) of each tensor.
TensorList slice_rows(TensorList tensors, Index first, Index end);

// The loss of a batch whose gradient is worked out a part at a time. The parts' losses, each times
// its share of the rows, add up to that of the whole: with class weights too.
class LossInParts {
 public:
  // `all_targets` is called only if the loss has class weights.
  LossInParts(Criterion loss, Index rows, std::function<TensorList()> all_targets)
      : loss_(std::move(loss)), rows_(rows), all_targets_(std::move(all_targets)) {}

  Tensor of_part(const TensorList& outputs, const TensorList& targets);

 private:
  void weigh_all_labels(TensorList outputs, Index rows);

  Criterion loss_;
  Index rows_;
  std::function<TensorList()> all_targets_;
  pool::Vector<double> totals_;  // the weight of all rows' labels, for each mean in the loss
};

}  // namespace gradus
