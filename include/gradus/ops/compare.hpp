#pragma once

#include "gradus/autograd/tensor.hpp"

namespace gradus {

/// Element-wise, with broadcasting. Each gives a bool tensor.
Tensor operator==(const Operand& a, const Operand& b);
Tensor operator!=(const Operand& a, const Operand& b);
Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);
Tensor is_nan(const Tensor& x);
Tensor is_finite(const Tensor& x);

/// And, or and not, of bool tensors.
Tensor operator&(const Tensor& a, const Tensor& b);
Tensor operator|(const Tensor& a, const Tensor& b);
Tensor operator~(const Tensor& x);

/// Whether the shapes and all the values are the same.
bool equal(const Tensor& a, const Tensor& b);

/// Whether the shapes are the same and |a - b| <= absolute + relative |b| everywhere.
bool allclose(const Tensor& a, const Tensor& b, double relative = 1e-5, double absolute = 1e-8);

}  // namespace gradus
