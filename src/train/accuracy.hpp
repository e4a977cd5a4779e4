#pragma once

#include <optional>

#include "gradus/train/criterion.hpp"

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

// Counts the samples whose first output names their first target. Where the outputs and targets do
// not pair up, as when one target is a mask, the count is NaN.
class AccuracyTally {
 public:
  explicit AccuracyTally(const Criterion& loss) : loss_(loss) {}  // which must outlive it

  void add(const TensorList& outputs, const TensorList& targets);
  double right() const { return right_; }

 private:
  const Criterion& loss_;
  std::optional<LabelReading> reading_;
  double right_ = 0;
};

}  // namespace gradus
