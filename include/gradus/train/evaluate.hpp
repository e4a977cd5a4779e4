#pragma once

#include <functional>
#include <limits>

#include "gradus/nn/module.hpp"
#include "gradus/train/dataset.hpp"

namespace gradus {

/// The mean loss of a batch: over its samples, or with the class weights of `cross_entropy` or
/// `nll_loss`. It may be called more than once a batch, and with made-up outputs.
using LossFunction = std::function<Tensor(const Tensor& output, const Tensor& target)>;

/// Cross-entropy for labels, and the mean squared error for values.
Tensor default_loss(const Tensor& output, const Tensor& target);

/// NaN stands for "not measured".
struct Score {
  double loss = std::numeric_limits<double>::quiet_NaN();

  /// From 0 to 1. It needs labels, and for each of them a score for every class, along the second
  /// or the last axis; or for labels 0 and 1, one logit or probability.
  double accuracy = std::numeric_limits<double>::quiet_NaN();
};

/// Both run in evaluation mode, record no history, and leave the model as it was.
Score evaluate(nn::Module& model, const Dataset& data, const LossFunction& loss = default_loss);
Tensor predict(nn::Module& model, const Dataset& data);

}  // namespace gradus
