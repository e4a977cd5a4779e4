#pragma once

#include "gradus/autograd/tensor.hpp"

namespace gradus::testing {

/// The worst difference, relative to the largest finite expected value, or to `least_scale` if
/// that is larger. Other shapes, and infinities or NaN that do not match, give infinity.
/// It is a plain loop, so that no op under test judges itself.
double relative_error(const Tensor& actual, const Tensor& expected, double least_scale = 1);

/// What `relative_error` may reach through rounding alone: a few dozen units in the last place.
inline double rounding_bound(DType dtype) {
  return dtype == DType::f32 ? 4e-6 : 2e-14;
}

/// The same for an f32 3x3 convolution, which may trade digits for speed by Winograd's method.
inline constexpr double fast_convolution_bound = 1e-4;

}  // namespace gradus::testing
