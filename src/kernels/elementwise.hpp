#pragma once

#include "kernels/job.hpp"

namespace gradus::kernels {

// Formulas of up to three operands a, b and c that make sense for integers too.
// Comparisons give 0 or 1.
enum class Arithmetic {
  add,
  subtract,
  divide,
  negate,
  multiply,  // from here to `where`, zeros and ones stay so
  abs,
  sign,
  maximum,
  minimum,
  equal,
  not_equal,
  less,
  less_equal,
  clamp,        // a, within [b, c]
  where,        // a != 0 ? b : c
  where_equal,  // b == c ? a : 0
  product,      // a b c
  weigh,        // a b, but 0 where a is, even if b is infinite
  times_sign,   // a sign(b)
  relu,
  relu_backward,  // gradient a, output b
  leaky_relu,     // a, times the slope c where b is not positive
};

// Formulas of floating-point operands. Each `_backward` takes the output's gradient as a.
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
  tanh_backward,  // output b
  sigmoid,
  sigmoid_backward,  // output b
  gelu,
  gelu_backward,  // input b
  silu,
  silu_backward,  // input b
  softplus,
  logistic_loss,        // b softplus(-a) + c softplus(a)
  logistic_loss_slope,  // its derivative in a
  huber,                // error a, delta b
  elu,                  // alpha b
  elu_backward,         // input b, alpha c
};

// One short run of elements. The caller cuts arrays into runs and shares them among threads.
template <class T>
struct Run {
  Index count;
  T* out;
  const T* a;
  const T* b;
  const T* c;
};

template <class T>
struct ApplyArithmetic {
  Arithmetic formula;
  Run<T> values;  // `out` may be an operand

  template <Isa>
  void run() const;
};

template <class T>
struct ApplyFunction {
  Function formula;
  Run<T> values;  // `out` is none of the operands

  template <Isa>
  void run() const;
};

}  // namespace gradus::kernels
