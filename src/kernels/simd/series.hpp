#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/simd/maps.hpp"

// Functions of a float that Eigen 3.4 leaves scalar or slow. Each brings its argument near zero
// and sums a Taylor series there, with no branch, so that a loop over it vectorises.
namespace gradus::kernels {
inline namespace GRADUS_KERNEL_ISA {
namespace series {

// coefficient(0) + coefficient(1) x + ..., by Horner's rule.
template <int Terms, class Coefficient>
[[gnu::always_inline]] inline float polynomial(float x, Coefficient coefficient) {
  float sum = coefficient(Terms - 1);
#pragma GCC unroll 16
  for (int i = Terms - 2; i >= 0; --i) {
    sum = sum * x + static_cast<float>(coefficient(i));
  }
  return sum;
}

inline constexpr std::array<double, 14> inverse_factorials = [] {
  std::array<double, 14> values{1};
  for (int n = 1; n < 14; ++n) {
    values[n] = values[n - 1] / n;
  }
  return values;
}();

// Beyond this, a double does not hold enough of π.
inline constexpr float largest_angle = 1e6;

// sin(x + shift π). A half turn flips the sign, so x matters only up to a multiple of π.
[[gnu::always_inline]] inline float sine(float x, float shift) {
  constexpr float rounder = 0x1.8p23F;  // the sum's lowest bit says whether the turns are odd
  const float shifted = (x * std::numbers::inv_pi_v<float> + shift) + rounder;
  const auto rest =
      static_cast<float>(x - static_cast<double>(shifted - rounder - shift) * std::numbers::pi);
  const float value =
      rest * polynomial<7>(-rest * rest, [](int i) { return inverse_factorials[2 * i + 1]; });
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) ^
                              std::bit_cast<std::uint32_t>(shifted) << 31U);
}

// atan(x) = angle + atan((x - tan angle) / (1 + x tan angle)), for the nearest of 0, π/4 and π/2.
[[gnu::always_inline]] inline float arctangent(float x) {
  constexpr float root_two = std::numbers::sqrt2_v<float>;
  constexpr float quarter = std::numbers::pi_v<float> / 4;
  const float size = std::abs(x);
  const bool low = size < root_two - 1;
  const bool high = size > root_two + 1;
  const float rest =
      (high ? -1 : size - (low ? 0.0F : 1.0F)) / (low ? 1 : size + (high ? 0.0F : 1.0F));
  const float angle = (low ? 0 : quarter) + (high ? quarter : 0);
  return std::copysign(
      angle + rest * polynomial<9>(-rest * rest, [](int i) { return 1.0 / (2 * i + 1); }), x);
}

// exp(x) - 1, given exp(x). Near 0 the subtraction would lose the digits.
[[gnu::always_inline]] inline float exp_less_one(float x, float power) {
  const float near_zero = x * polynomial<8>(x, [](int i) { return inverse_factorials[i + 1]; });
  return std::abs(x) < 0.5F ? near_zero : power - 1;
}

}  // namespace series
}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
