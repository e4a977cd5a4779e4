#pragma once

#include "gradus/array/array.hpp"

namespace gradus {

// The matrix products a b over the last two axes, plus a row-major `bias` if it is defined, and
// rectified if asked. The leading axes broadcast, and the strides may be any.
Array matrix_product(const Array& a, const Array& b, const Array& bias = {}, bool relu = false);

inline Array transposed(const Array& matrices) {
  return matrices.transpose(matrices.dim() - 2, matrices.dim() - 1);
}

}  // namespace gradus
