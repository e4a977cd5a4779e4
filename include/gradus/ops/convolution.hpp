#pragma once

#include "gradus/autograd/tensor.hpp"
#include "gradus/ops/sides.hpp"

namespace gradus {

struct ConvOptions {
  Sides stride = 1;
  Sides padding = 0;
  Sides dilation = 1;
  Index groups = 1;
};

/// x[batch, in, height, width] with weight[out, in / groups, kernel height, kernel width] and
/// bias[out]. The result is [batch, out, new height, new width], channels-last in memory.
Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const ConvOptions& options = {});

/// The same along one axis: x[batch, in, length] with weight[out, in / groups, kernel].
Tensor conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias = {},
              const ConvOptions& options = {});

}  // namespace gradus
