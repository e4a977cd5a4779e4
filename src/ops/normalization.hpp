#pragma once

#include "gradus/autograd/apply.hpp"
#include "gradus/ops/normalization.hpp"
#include "ops/batch_norm_kernels.hpp"

namespace gradus::ops {

// Of x[batch, channels, ...], and then a weight, a bias, a mean and a variance for each channel.
struct BatchNorm {
  static constexpr const char* name = "batch_norm";
  static constexpr Keep keeps = Keep::first_input | Keep::second_input;

  Array forward(const Array& x, const Array& weight, const Array& bias, const Array& mean,
                const Array& variance);
  void derivative(Backward& pass) const { add_gradients(pass, pass.dy()); }
  void fused_derivative(Backward& pass) const;
  void add_gradients(Backward& pass, const Tensor& dy) const;

  double eps;
  bool has_batch_statistics;  // the mean and the variance are those of x, and so depend on it
  ChannelScaling noted = {};
};

struct PreparedBatchNorm {
  BatchNorm op;
  Tensor x, mean, variance;
};

// Checks the arguments and finds the statistics. In training, it also moves the running ones.
PreparedBatchNorm prepare_batch_norm(const Tensor& input, const BatchNormTensors& tensors,
                                     const BatchNormOptions& options);

}  // namespace gradus::ops
