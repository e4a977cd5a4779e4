#pragma once

#include "gradus/runtime/memory.hpp"
#include "gradus/train/evaluate.hpp"

namespace gradus {

// The loss of a batch, or of a data set, that is worked out a part at a time. The parts' losses,
// each times its share of the rows, add up to that of the whole: with class weights too.
class LossInParts {
 public:
  // `loss` must outlive it. `all_targets` is called only if the loss has class weights.
  LossInParts(const LossFunction& loss, Index rows, std::function<Tensor()> all_targets)
      : loss_(loss), rows_(rows), all_targets_(std::move(all_targets)) {}

  Tensor of_part(const Tensor& output, const Tensor& targets);

 private:
  void weigh_all_labels(const Tensor& output, const Tensor& targets);

  const LossFunction& loss_;
  Index rows_;
  std::function<Tensor()> all_targets_;
  pool::Vector<double> totals_;  // the weight of all rows' labels, for each mean in the loss
};

}  // namespace gradus
