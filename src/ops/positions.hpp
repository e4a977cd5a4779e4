#pragma once

#include <cmath>

#include "gradus/autograd/tensor.hpp"

namespace gradus {

// `positions` as row-major i64, once each is known to be a whole number in [0, limit).
// `noun` is what the error calls one: "label", "index".
inline Array checked_positions(std::string_view op, std::string_view noun, const Tensor& positions,
                               Index limit) {
  const Array given = positions.array().contiguous();
  with_type(given.dtype(), [&]<class T>(T) {
    const T* values = given.data<T>();
    const auto is_valid = [limit](T value) {
      if constexpr (std::is_floating_point_v<T>) {
        return value >= 0 && value < static_cast<double>(limit) && value == std::floor(value);
      } else {
        return static_cast<std::uint64_t>(value) < static_cast<std::uint64_t>(limit);
      }
    };
    const T* wrong = std::find_if_not(values, values + given.numel(), is_valid);
    if (wrong != values + given.numel()) {
      throw_error(op, ": each ", noun, " must be a whole number from 0 to ", limit - 1,
                  ", but the one at position ", wrong - values, " is ", +*wrong);
    }
  });
  return given.to(DType::i64);
}

}  // namespace gradus
