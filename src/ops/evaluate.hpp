#pragma once

#include "array/elementwise.hpp"
#include "gradus/autograd/record.hpp"

// What the ops share: choosing the result's type, and running a formula with no history.
namespace gradus {

// The type that two operands are combined in, by PyTorch's rule. A number, or a tensor with no
// axes, does not widen a tensor of its own kind: f32 times a double stays f32.
DType common_dtype(const Operand& a, const Operand& b);

// The type of a result that need not be whole, such as a quotient.
inline DType floating(DType dtype) {
  return std::max(dtype, DType::f32);
}

inline Tensor evaluate(std::string_view op, Formula formula, DType dtype, const Tensor& a,
                       const Tensor& b = {}, const Tensor& c = {}) {
  return apply(
      op, formula, dtype,
      {&a.array(), b.defined() ? &b.array() : nullptr, c.defined() ? &c.array() : nullptr});
}

// a b c in one pass, in the type of a.
inline Tensor product_of(const Tensor& a, const Tensor& b, const Operand& c) {
  return evaluate("multiply", Arithmetic::product, a.dtype(), a, b, c.tensor());
}

// For inputs that go to a kernel as they are. An undefined `other` passes.
void check_floating(std::string_view op, const Tensor& input);
void check_same_dtype(std::string_view op, const Tensor& input, const Tensor& other,
                      std::string_view other_name);

// A row-major copy or view of an optional tensor; undefined if it is.
inline Array contiguous_if_defined(const Tensor& tensor) {
  return tensor.defined() ? tensor.array().contiguous() : Array();
}

}  // namespace gradus
