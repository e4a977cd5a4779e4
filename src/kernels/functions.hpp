#pragma once

#include "kernels/arithmetic.hpp"

namespace gradus::kernels {

// Formulas of floating-point operands.
enum class Function {
  floor,
  ceil,
  round,
  sqrt,
  rsqrt,
  exp,
  expm1,
  log,
  log1p,
  sin,
  cos,
  tan,
  atan,
  erf,
  pow,
  tanh,
  sigmoid,
  gelu,
  silu,
  softplus,
  elu,            // of x and alpha
  huber,          // of the error and delta
  logistic_loss,  // of x, p and n: p softplus(-x) + n softplus(x)

  // Derivatives in one pass: of dy, and the input x or the output y.
  tanh_backward,
  sigmoid_backward,
  gelu_backward,
  silu_backward,
  elu_backward,         // and alpha
  logistic_loss_slope,  // of x, p and n
};

template <class T>
struct ApplyFunction {
  Function formula;
  Run<T> values;  // `out` is none of the operands
  Resources resources = {};

  template <Isa>
  void run() const;
};

}  // namespace gradus::kernels
