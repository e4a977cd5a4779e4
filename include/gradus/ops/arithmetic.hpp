#pragma once

#include "gradus/autograd/tensor.hpp"

// Element-wise functions of several operands. Each broadcasts, and takes plain numbers too.
namespace gradus {

Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
Tensor operator/(const Operand& a, const Operand& b);  ///< of integers, an f32
Tensor operator-(const Tensor& x);
Tensor pow(const Operand& base, const Operand& exponent);

/// NaN wins. At a tie, each side gets half the gradient.
Tensor maximum(const Operand& a, const Operand& b);
Tensor minimum(const Operand& a, const Operand& b);

/// `x` held within [low, high]. At a bound, `x` gets the whole gradient.
Tensor clamp(const Tensor& x, const Operand& low, const Operand& high);

/// `a` where the bool tensor `condition` holds, and `b` elsewhere.
Tensor where(const Tensor& condition, const Operand& a, const Operand& b);

}  // namespace gradus
