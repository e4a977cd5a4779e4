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
    for (Index i = 0, count = given.numel(); i < count; ++i) {
      const T value = given.data<T>()[i];
      const auto wide = static_cast<double>(value);
      const bool in_range = wide >= 0 && wide < static_cast<double>(limit);
      if (!in_range || (std::is_floating_point_v<T> && wide != std::floor(wide))) {
        throw_error(op, ": each ", noun, " must be a whole number from 0 to ", limit - 1,
                    ", but the one at position ", i, " is ", +value);
      }
    }
  });
  return given.to(DType::i64);
}

}  // namespace gradus
