#pragma once

#include "gradus/autograd/apply.hpp"

namespace gradus::ops {

// Of matrices, or of batches of them.
struct Matmul {
  static constexpr const char* name = "matmul";
  static constexpr Keep keeps = Keep::inputs;

  Array forward(const Array& a, const Array& b) const;
  static void derivative(Backward& pass);

  bool column_major = false;  // the result's layout
};

// Of a matrix x[rows, in]. The bias may be undefined.
struct Linear {
  static constexpr const char* name = "linear";
  static constexpr Keep keeps = Keep::first_input | Keep::second_input;

  static Array forward(const Array& x, const Array& weight, const Array& bias);
  static void derivative(Backward& pass) { add_gradients(pass, pass.dy()); }
  static void add_gradients(Backward& pass, const Tensor& dy);
};

void check_linear(const Tensor& x, const Tensor& weight, const Tensor& bias);

// Applies an op on matrices to x[..., in], whose leading axes are taken as rows.
template <class Definition>
Tensor apply_to_rows(Definition op, const Tensor& x, const Tensor& weight, const Tensor& bias) {
  check_linear(x, weight, bias);
  if (x.dim() == 2) {
    return apply_op(op, {x, weight, bias});
  }
  const Shape leading = x.shape().without(x.dim() - 1);
  const Tensor y = apply_op(op, {x.reshape({leading.product(), x.size(-1)}), weight, bias});
  return y.reshape(leading.with_inserted(leading.size(), y.size(1)));
}

}  // namespace gradus::ops
