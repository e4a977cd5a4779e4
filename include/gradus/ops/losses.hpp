#pragma once

#include "gradus/autograd/tensor.hpp"

namespace gradus {

/// What becomes of the losses of the single samples or elements.
enum class Reduction { mean, sum, none };

struct ClassLossOptions {
  Tensor weight = {};  ///< [classes]. With labels, the mean divides by their total weight.
  double label_smoothing = 0;
  Reduction reduction = Reduction::mean;
};

/// Of logits [batch, classes, ...], or [classes] for one sample. The target is either labels, with
/// that shape less the classes' axis, or probabilities, with the very same shape.
Tensor cross_entropy(const Tensor& logits, const Tensor& target,
                     const ClassLossOptions& options = {});

/// The same, of log-probabilities.
Tensor nll_loss(const Tensor& log_probabilities, const Tensor& target,
                const ClassLossOptions& options = {});

// The losses below compare element by element, so both shapes must be the same.

/// Both inputs are from 0 to 1. Logarithms stop at -100, so the loss is always finite.
Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& target,
                            Reduction reduction = Reduction::mean);

/// `positive_weight`, which broadcasts, multiplies the loss on positive targets.
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        Reduction reduction = Reduction::mean,
                                        const Tensor& positive_weight = {});

Tensor mse_loss(const Tensor& prediction, const Tensor& target,
                Reduction reduction = Reduction::mean);
Tensor l1_loss(const Tensor& prediction, const Tensor& target,
               Reduction reduction = Reduction::mean);

/// Half the squared error up to an error of `delta`, and linear beyond it.
Tensor huber_loss(const Tensor& prediction, const Tensor& target,
                  Reduction reduction = Reduction::mean, double delta = 1);

}  // namespace gradus
