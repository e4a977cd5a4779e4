#pragma once

#include "gradus/autograd/tensor.hpp"

namespace gradus {

/// Each has one value a channel.
struct BatchNormTensors {
  Tensor weight, bias, running_mean, running_var;
};

struct BatchNormOptions {
  bool training = true;
  double momentum = 0.1;
  double eps = 1e-5;
};

/// Normalises each channel of x[batch, channels, ...]. In training it uses the batch's statistics
/// and moves the running ones toward them; otherwise it uses the running ones.
Tensor batch_norm(const Tensor& x, const BatchNormTensors& tensors,
                  const BatchNormOptions& options = {});

/// Normalises `x` over its last axes, whose shape is that of `weight` and of `bias`.
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps = 1e-5);

}  // namespace gradus
