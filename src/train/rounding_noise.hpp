#pragma once

#include <limits>

#include "gradus/array/dtype.hpp"

namespace gradus {

// How far apart, relative to their size, a little arithmetic can leave numbers that should be
// equal: 0.1 + 0.2 is not quite 0.3.
constexpr double rounding_noise(DType dtype) {
  switch (dtype) {
    case DType::f32:
      return 2 * std::numeric_limits<float>::epsilon();
    case DType::f64:
      return 16 * std::numeric_limits<double>::epsilon();
    default:
      return 0;
  }
}

}  // namespace gradus
