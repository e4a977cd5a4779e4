#include "gradus/ops/arithmetic.hpp"

#include "gradus/ops/compare.hpp"
#include "gradus/ops/math.hpp"
#include "ops/evaluate.hpp"

namespace gradus {
namespace {

// A saved operand, or nothing if the gradient that would use it is not wanted.
Tensor keep_for(const Operand& wanted, const Operand& saved) {
  return wanted.tensor().requires_grad() ? saved.tensor() : Tensor();
}

// The gradient of a product. It stays in the result's type, though `factor` may be a wider number.
Tensor times(const Tensor& dy, const Tensor& factor) {
  return evaluate("multiply", Arithmetic::multiply, dy.dtype(), dy, factor);
}

Tensor extreme(const char* op, Arithmetic formula, const Operand& a, const Operand& b) {
  const Tensor y = evaluate(op, formula, common_dtype(a, b), a.tensor(), b.tensor());
  return record_op(op, y, {a.tensor(), b.tensor()},
                   [a, b, y](const Tensor& dy, InputGradients& inputs) {
                     const Tensor share = where(a == b, dy / 2, dy);
                     if (inputs.needs(0)) {
                       inputs.add(0, where(a == y, share, 0));
                     }
                     if (inputs.needs(1)) {
                       inputs.add(1, where(b == y, share, 0));
                     }
                   });
}

}  // namespace

Tensor operator+(const Operand& a, const Operand& b) {
  const Tensor y = evaluate("add", Arithmetic::add, common_dtype(a, b), a.tensor(), b.tensor());
  return record_op("add", y, {a.tensor(), b.tensor()},
                   [](const Tensor& dy, InputGradients& inputs) {
                     inputs.add(0, dy);
                     inputs.add(1, dy);
                   });
}

Tensor operator-(const Operand& a, const Operand& b) {
  const Tensor y =
      evaluate("subtract", Arithmetic::subtract, common_dtype(a, b), a.tensor(), b.tensor());
  return record_op("subtract", y, {a.tensor(), b.tensor()},
                   [](const Tensor& dy, InputGradients& inputs) {
                     inputs.add(0, dy);
                     if (inputs.needs(1)) {
                       inputs.add(1, -dy);
                     }
                   });
}

Tensor operator*(const Operand& a, const Operand& b) {
  const Tensor y =
      evaluate("multiply", Arithmetic::multiply, common_dtype(a, b), a.tensor(), b.tensor());
  return record_op(
      "multiply", y, {a.tensor(), b.tensor()},
      [left = keep_for(b, a), right = keep_for(a, b)](const Tensor& dy, InputGradients& inputs) {
        if (inputs.needs(0)) {
          inputs.add(0, times(dy, right));
        }
        if (inputs.needs(1)) {
          inputs.add(1, times(dy, left));
        }
      });
}

Tensor operator/(const Operand& a, const Operand& b) {
  const Tensor y =
      evaluate("divide", Arithmetic::divide, floating(common_dtype(a, b)), a.tensor(), b.tensor());
  return record_op("divide", y, {a.tensor(), b.tensor()},
                   [b, y = keep_for(b, y)](const Tensor& dy, InputGradients& inputs) {
                     const Tensor da = dy / b;
                     inputs.add(0, da);
                     if (inputs.needs(1)) {
                       inputs.add(1, -(da * y));
                     }
                   });
}

Tensor operator-(const Tensor& x) {
  const Tensor y = evaluate("negate", Arithmetic::negate, x.dtype(), x);
  return record_op("negate", y, {x}, [](const Tensor& dy) { return -dy; });
}

Tensor pow(const Operand& base, const Operand& exponent) {
  const DType dtype = floating(common_dtype(base, exponent));
  if (exponent.is_number()) {  // the usual powers have far quicker forms
    const Tensor x = base.tensor().to(dtype);
    const double power = exponent.tensor().item();
    if (power == 2) {
      return square(x);
    }
    if (power == 3) {
      return record_op("pow", product_of(x, x, x), {x},
                       [x](const Tensor& dy) { return product_of(dy, x * x, 3); });
    }
    if (power == -1) {
      return 1 / x;
    }
    if (power == -0.5) {
      return rsqrt(x);
    }
    if (power == 0.5) {
      return sqrt(x);
    }
  }
  const Tensor y = evaluate("pow", Function::pow, dtype, base.tensor(), exponent.tensor());
  return record_op("pow", y, {base.tensor(), exponent.tensor()},
                   [base, exponent, y](const Tensor& dy, InputGradients& inputs) {
                     const Tensor a = base.tensor().to(y.dtype());
                     const Tensor b = exponent.tensor().to(y.dtype());
                     // Where the formulas give 0 times infinity, the function is flat.
                     if (inputs.needs(0)) {
                       inputs.add(0, where(b == 0, 0, dy * b * pow(a, b - 1)));
                     }
                     if (inputs.needs(1)) {
                       inputs.add(1, where((a == 0) & (b >= 0), 0, dy * y * log(a)));
                     }
                   });
}

Tensor maximum(const Operand& a, const Operand& b) {
  return extreme("maximum", Arithmetic::maximum, a, b);
}

Tensor minimum(const Operand& a, const Operand& b) {
  return extreme("minimum", Arithmetic::minimum, a, b);
}

Tensor clamp(const Tensor& x, const Operand& low, const Operand& high) {
  const DType dtype = std::max(common_dtype(x, low), common_dtype(x, high));
  const Tensor y = evaluate("clamp", Arithmetic::clamp, dtype, x, low.tensor(), high.tensor());
  return record_op("clamp", y, {x, low.tensor(), high.tensor()},
                   [x, low, high, y](const Tensor& dy, InputGradients& inputs) {
                     if (inputs.needs(0)) {
                       inputs.add(0,
                                  evaluate("clamp", Arithmetic::where_equal, y.dtype(), dy, x, y));
                     }
                     if (inputs.needs(1)) {
                       inputs.add(1, where((x < low) & (low < high), dy, 0));
                     }
                     if (inputs.needs(2)) {
                       inputs.add(2, where((x > high) | (high < low), dy, 0));
                     }
                   });
}

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  throw_unless(condition.dtype() == DType::boolean, "where: the condition must be bool, but it is ",
               condition.dtype());
  const Tensor y =
      evaluate("where", Arithmetic::where, common_dtype(a, b), condition, a.tensor(), b.tensor());
  return record_op("where", y, {a.tensor(), b.tensor(), condition},
                   [condition](const Tensor& dy, InputGradients& inputs) {
                     if (inputs.needs(0)) {
                       inputs.add(0, where(condition, dy, 0));
                     }
                     if (inputs.needs(1)) {
                       inputs.add(1, where(condition, 0, dy));
                     }
                   });
}

}  // namespace gradus
