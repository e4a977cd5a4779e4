#pragma once

#include <functional>
#include <limits>

#include "gradus/nn/module.hpp"
#include "gradus/train/dataset.hpp"

namespace gradus {

/// The mean loss of a batch.
using LossFunction = std::function<Tensor(const Tensor& output, const Tensor& target)>;

/// Cross-entropy for labels, and the mean squared error for values.
Tensor default_loss(const Tensor& output, const Tensor& target);

/// NaN stands for "not measured".
struct Score {
  double loss = std::numeric_limits<double>::quiet_NaN();
  double accuracy = std::numeric_limits<double>::quiet_NaN();  ///< from 0 to 1; for labels only
};

/// Both run in evaluation mode, record no history, and leave the model as it was.
Score evaluate(nn::Module& model, const Dataset& data, const LossFunction& loss = default_loss);
Tensor predict(nn::Module& model, const Dataset& data);

}  // namespace gradus
