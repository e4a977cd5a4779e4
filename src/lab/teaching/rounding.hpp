#pragma once

#include <cmath>

namespace gradus::lab {

// Whether two f64 results, made from numbers as large as `scale`, could be the same formula's.
inline bool equal_to_rounding(double a, double b, double scale) {
  constexpr double tolerance = 1e-9;
  if (!std::isfinite(a) || !std::isfinite(b)) {
    return a == b || (std::isnan(a) && std::isnan(b));
  }
  return std::abs(a - b) <= tolerance * scale;
}

}  // namespace gradus::lab
