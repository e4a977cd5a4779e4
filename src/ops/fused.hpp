#pragma once

#include <optional>

#include "gradus/ops/convolution.hpp"
#include "gradus/ops/normalization.hpp"
#include "gradus/ops/pooling.hpp"

// Ops that also do the work of the layers after them, in the same pass over memory. Containers
// call these; each gives what the separate ops would.
namespace gradus::fused {

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias, bool relu);

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias, const ConvOptions& options,
              bool relu, const std::optional<PoolOptions>& max_pool);

// The residual, if defined, is added before the ReLU.
Tensor batch_norm(const Tensor& x, const BatchNormTensors& tensors, const BatchNormOptions& options,
                  const Tensor& residual, bool relu);

}  // namespace gradus::fused
