#pragma once

#include "ops/evaluate.hpp"

namespace gradus {

// A real function of one tensor, with the derivative given as `(dy, x) -> dx`.
template <class Derivative>
Tensor derived_from_input(const char* op, Formula formula, const Tensor& x, Derivative derivative) {
  const Tensor y = evaluate(op, formula, floating(x.dtype()), x);
  return record_op(op, y, {x}, [x, derivative](const Tensor& dy) { return derivative(dy, x); });
}

// The same with `(dy, y) -> dx`. The next op usually keeps y anyway, so this costs no memory.
template <class Derivative>
Tensor derived_from_output(const char* op, Formula formula, const Tensor& x,
                           Derivative derivative) {
  const Tensor y = evaluate(op, formula, floating(x.dtype()), x);
  return record_op(op, y, {x}, [y, derivative](const Tensor& dy) { return derivative(dy, y); });
}

}  // namespace gradus
