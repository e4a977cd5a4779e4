#pragma once

#include "gradus/autograd/tensor.hpp"

// Which element types the ops take, and which they give.
namespace gradus {

// The type that two operands are combined in, by PyTorch's rule. A number, or a tensor with no
// axes, does not widen a tensor of its own kind: f32 times a double stays f32.
DType common_dtype(const Operand& a, const Operand& b);

// The type of a result that need not be whole, such as a quotient.
inline DType floating(DType dtype) {
  return std::max(dtype, DType::f32);
}

// For inputs that go to a kernel as they are. An undefined `other` passes.
void check_floating(std::string_view op, const Tensor& input);
void check_same_dtype(std::string_view op, const Tensor& input, const Tensor& other,
                      std::string_view other_name);

}  // namespace gradus
