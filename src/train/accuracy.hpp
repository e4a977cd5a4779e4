#pragma once

#include "gradus/train/evaluate.hpp"

namespace gradus {

// How a model's output names its labels, if it does. The shapes mostly tell. Where they leave two
// readings, the loss is asked which made-up output it likes better.
class LabelReading {
 public:
  LabelReading(const Tensor& output, const Tensor& labels, const LossFunction& loss);

  // The samples that are right, where one with several labels may be partly so. It is NaN if the
  // output names no labels, or if these are not among its classes, as with ratings.
  double count_right(const Tensor& output, const Tensor& labels) const;

 private:
  enum class Kind { none, class_scores, logit, probability };

  Kind kind_ = Kind::none;
  Index class_axis_ = 1;
};

}  // namespace gradus
