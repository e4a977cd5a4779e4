#pragma once

#include <optional>

#include "gradus/ops/convolution.hpp"
#include "gradus/ops/normalization.hpp"
#include "gradus/ops/pooling.hpp"

// Ops that also do the work of the layers after them, in the same pass over memory. Each gives what
// the separate ops would. A captured graph never holds one, since layers do not fuse under capture.
namespace gradus::fused {

Tensor linear_relu(const Tensor& x, const Tensor& weight, const Tensor& bias);

// At least one of the two follows.
Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias, const ConvOptions& options,
              bool rectifies, const std::optional<PoolOptions>& max_pool);

// The residual, if defined, is added before the ReLU.
Tensor batch_norm(const Tensor& x, const BatchNormTensors& tensors, const BatchNormOptions& options,
                  const Tensor& residual, bool rectifies);

}  // namespace gradus::fused
