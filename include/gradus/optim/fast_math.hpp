#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>

// exp2, log2 and pow of floats, with no branches or calls, so that a loop over them vectorises.
// The library's versions would keep it scalar. Relative errors are about 1e-6.
namespace gradus::optim::fast {

inline constexpr int mantissa_bits = 23;

/// 2^x = 2^n 2^f, with n whole and |f| <= 1/2. 2^n is an exponent field; 2^f is a Taylor series.
[[gnu::always_inline]] inline float exp2(float x) {
  constexpr float rounder = 0x1.8p23F + 127;  // the sum's low bits are n, plus the exponent's bias
  constexpr float c = std::numbers::ln2_v<float>;
  x = x < -127 ? -127 : x;  // where the exponent field gives 0
  x = x > 128 ? 128 : x;    // and infinity
  const float shifted = x + rounder;
  const float f = x - (shifted - rounder);
  float series = c * c * c * c * c * c / 720;
  series = series * f + c * c * c * c * c / 120;
  series = series * f + c * c * c * c / 24;
  series = series * f + c * c * c / 6;
  series = series * f + c * c / 2;
  series = series * f + c;
  series = series * f + 1;
  return series * std::bit_cast<float>(std::bit_cast<std::uint32_t>(shifted) << mantissa_bits);
}

/// x = 2^n m, with m within a factor of √2 of 1, and ln m = 2 atanh((m - 1) / (m + 1)).
/// x is not negative. For 0 it gives the lowest float, so that 0 times it is still 0.
[[gnu::always_inline]] inline float log2(float x) {
  using Limits = std::numeric_limits<float>;
  constexpr auto root_half = std::bit_cast<std::int32_t>(std::numbers::sqrt2_v<float> / 2);
  constexpr float c = 2 * std::numbers::log2e_v<float>;
  const auto bits = std::bit_cast<std::int32_t>(x);
  const std::int32_t n = (bits - root_half) >> mantissa_bits;
  const auto m = std::bit_cast<float>(bits - (n << mantissa_bits));
  const float s = (m - 1) / (m + 1);
  const float s2 = s * s;
  const float result = static_cast<float>(n) + s * (c + s2 * (c / 3 + s2 * (c / 5 + s2 * (c / 7))));
  const float unless_zero = x <= Limits::max() ? result : x;  // infinity and NaN stay
  return x < Limits::min() ? Limits::lowest() : unless_zero;
}

/// As in the library, a negative base needs a whole exponent.
[[gnu::always_inline]] inline float pow(float base, float exponent) {
  constexpr float rounder = 0x1.8p23F;
  const float shifted = exponent + rounder;
  const auto parity = std::bit_cast<float>(std::bit_cast<std::uint32_t>(shifted) << 31U |
                                           std::bit_cast<std::uint32_t>(1.0F));
  const float if_negative =
      shifted - rounder == exponent ? parity : std::numeric_limits<float>::quiet_NaN();
  return exp2(exponent * log2(__builtin_fabsf(base))) * (base < 0 ? if_negative : 1);
}

}  // namespace gradus::optim::fast
