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
  square,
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
  cube,
  weigh,  // a b, but 0 where a is, even if b is infinite
  relu,
  leaky_relu,  // of x and the slope

  // Derivatives in one pass: of dy, and the input x or the output y.
  abs_backward,
  relu_backward,
  leaky_relu_backward,  // and the slope
};

// Whether the formula, given zeros and ones, gives zeros and ones.
[[gnu::always_inline]] constexpr bool is_logical(Arithmetic formula) {
  return formula >= Arithmetic::multiply && formula <= Arithmetic::where;
}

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

}  // namespace gradus::kernels
