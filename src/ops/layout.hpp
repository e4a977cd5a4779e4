#pragma once

#include "gradus/autograd/apply.hpp"

namespace gradus::ops {

struct Reshape {
  static constexpr const char* name = "reshape";
  static constexpr Keep keeps = Keep::nothing;

  Array forward(const Array& x) const { return x.reshape(shape); }
  static Tensor derivative(Backward& pass) { return pass.dy().reshape(pass.input_shape(0)); }

  Shape shape;
  bool is_view = false;  // as it always is when only an axis of size 1 comes or goes
};

// The tensor itself if it is laid out so, and otherwise a copy. An op that keeps an input for its
// kernels calls this first, so that the copy is made once for both passes.
Tensor in_order(const Tensor& x, const Dims& order);

// A row-major copy or view of an optional array; undefined if it is.
inline Array contiguous_if_defined(const Array& array) {
  return array.defined() ? array.contiguous() : Array();
}

}  // namespace gradus::ops
