#pragma once

#include "gradus/autograd/op.hpp"

// The batch-norm kernels, on arrays [batch, channels, ...].
namespace gradus::ops {

// Of an x whose channels are its fastest axis. The variance is the biased one.
void find_channel_moments(const Array& x, const Array& mean, const Array& variance);

// y = (x - mean) scale + bias, and then a ReLU if `relu` is set.
struct ChannelScaling {
  ChannelScaling() = default;
  ChannelScaling(const Array& weight, const Array& offsets, const Array& means,
                 const Array& variance, double eps);

  // The residual, if it is defined, is added before the ReLU.
  Array applied_to(const Array& values, const Array& residual = {}) const;

  // Those of x, the weight and the bias, in one pass. With both a residual and a ReLU it needs the
  // output. It returns the residual's gradient.
  Tensor add_gradients(Backward& pass, bool has_batch_statistics, const Array& output = {}) const;

  Array mean, inverse_deviation, scale, bias;
  bool relu = false;
};

}  // namespace gradus::ops
