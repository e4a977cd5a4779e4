#pragma once

#include <cmath>

#include "gradus/gradus.hpp"
#include "ops/cases.hpp"
#include "ops/closeness.hpp"
#include "support/catch.hpp"
#include "support/settings.hpp"

namespace gradus::testing {

using Inputs = const std::vector<Tensor>&;

inline Index one_of(const std::vector<Index>& choices) {
  return choices[draw_between(0, std::ssize(choices) - 1)];
}

/// Calls `check(dtype)` for f32 and f64 on every instruction set.
inline void for_each_isa_and_dtype(const std::function<void(DType)>& check) {
  for (const Isa isa : available_isas()) {
    const UseIsa use(isa);
    for (const DType dtype : {DType::f32, DType::f64}) {
      CAPTURE(to_text(isa), to_text(dtype));
      check(dtype);
    }
  }
}

struct Allowance {
  /// The most terms summed into one element of a gradient. They may cancel, so the error is taken
  /// relative to the root of their number, where that exceeds the largest element.
  Index terms = 1;
  double f32_bound = rounding_bound(DType::f32);
};

inline void check_close(const TensorMap& actual, const TensorMap& expected, DType dtype,
                        const Allowance& allowance = {}) {
  const double bound = dtype == DType::f32 ? allowance.f32_bound : rounding_bound(dtype);
  REQUIRE(actual.size() == expected.size());
  for (const auto& entry : expected) {
    CAPTURE(entry.first);
    const double least_scale = entry.first == "y" ? 1 : std::sqrt(allowance.terms);
    CHECK(relative_error(actual.at(entry.first), entry.second, least_scale) <= bound);
  }
}

/// Checks values and gradients everywhere, each time with other strides.
inline void check_op(const std::function<Tensor(Inputs)>& function, Inputs inputs,
                     const TensorMap& expected, const Allowance& allowance = {}) {
  for_each_isa_and_dtype([&](DType dtype) {
    std::vector<Tensor> strided;
    std::string layouts;
    for (const Tensor& input : inputs) {
      strided.push_back(with_random_strides(input));
      layouts += concat_text(input.shape(), " by ", strided.back().strides(), "; ");
    }
    CAPTURE(layouts);
    check_close(value_and_gradients(function, strided, dtype), expected, dtype, allowance);
  });
}

}  // namespace gradus::testing
