#include "gradus/ops/arithmetic.hpp"

#include "gradus/ops/compare.hpp"
#include "gradus/ops/math.hpp"
#include "ops/pointwise.hpp"

namespace gradus {
namespace {

using ops::Pointwise;

Keep if_wanted(const Tensor& gradient_of, Keep needed) {
  return gradient_of.requires_grad() ? needed : Keep::nothing;
}

// An operand in the type that the op was computed in. A number is stored as a wider one.
Tensor operand(const Backward& pass, std::size_t position) {
  return pass.input(position).to(pass.dy().dtype());
}

Tensor multiply(const Tensor& a, const Tensor& b, DType dtype) {
  const auto chain_rule = [](Backward& pass) {
    for (const std::size_t i : {0, 1}) {
      if (pass.needs(i)) {
        pass.add(i, multiply(pass.dy(), pass.input(1 - i), pass.dy().dtype()));
      }
    }
  };
  const Keep keeps = if_wanted(a, Keep::second_input) | if_wanted(b, Keep::first_input);
  return apply_op(Pointwise{"multiply", Arithmetic::multiply, dtype, keeps, chain_rule}, {a, b});
}

Tensor divide(const Tensor& a, const Tensor& b, DType dtype) {
  const auto chain_rule = [](Backward& pass) {
    const Tensor da = divide(pass.dy(), pass.input(1), pass.dy().dtype());
    pass.add(0, da);
    if (pass.needs(1)) {
      pass.add(1, -(da * pass.output()));
    }
  };
  const Keep keeps = Keep::second_input | if_wanted(b, Keep::outputs);
  return apply_op(Pointwise{"divide", Arithmetic::divide, dtype, keeps, chain_rule}, {a, b});
}

Tensor extreme(const char* name, Arithmetic function, const Operand& a, const Operand& b) {
  const auto chain_rule = [](Backward& pass) {
    const Tensor& dy = pass.dy();
    const Tensor operands[] = {operand(pass, 0), operand(pass, 1)};
    const Tensor share = where(operands[0] == operands[1], dy / 2, dy);
    for (const std::size_t i : {0, 1}) {
      if (pass.needs(i)) {
        pass.add(i, where(operands[i] == pass.output(), share, 0));
      }
    }
  };
  return apply_op(Pointwise{name, function, common_dtype(a, b), Keep::all, chain_rule},
                  {a.tensor(), b.tensor()});
}

// dy where x is y, and 0 elsewhere, in one pass.
Tensor where_equal(const Tensor& dy, const Tensor& x, const Tensor& y) {
  const auto chain_rule = [](Backward& pass) {
    pass.add(0, where_equal(pass.dy(), pass.input(1), pass.input(2)));
  };
  const Keep keeps = Keep::second_input | Keep::later_inputs;
  return apply_op(Pointwise{"clamp", Arithmetic::where_equal, dy.dtype(), keeps, chain_rule},
                  {dy, x.detach(), y.detach()});
}

// The usual powers have far quicker forms.
Tensor power_of(const Tensor& x, double power) {
  if (power == 2) {
    return square(x);
  }
  if (power == 3) {
    const auto chain_rule = [](auto& dy, auto& x) { return ops::product_of(dy, x * x, 3); };
    return ops::unary(x, {.name = "pow", .function = Arithmetic::cube, .from_input = chain_rule});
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
  const auto chain_rule = [power](const Tensor& dy, const Tensor& x) {
    return power == 0 ? ops::flat(dy) : dy * power * pow(x, power - 1);
  };
  return ops::unary(
      x, {.name = "pow", .function = Function::pow, .from_input = chain_rule, .setting = power});
}

}  // namespace

Tensor operator+(const Operand& a, const Operand& b) {
  const auto chain_rule = [](Backward& pass) {
    pass.add(0, pass.dy());
    pass.add(1, pass.dy());
  };
  return apply_op(Pointwise{"add", Arithmetic::add, common_dtype(a, b), Keep::nothing, chain_rule},
                  {a.tensor(), b.tensor()});
}

Tensor operator-(const Operand& a, const Operand& b) {
  const auto chain_rule = [](Backward& pass) {
    pass.add(0, pass.dy());
    if (pass.needs(1)) {
      pass.add(1, -pass.dy());
    }
  };
  return apply_op(
      Pointwise{"subtract", Arithmetic::subtract, common_dtype(a, b), Keep::nothing, chain_rule},
      {a.tensor(), b.tensor()});
}

Tensor operator*(const Operand& a, const Operand& b) {
  return multiply(a.tensor(), b.tensor(), common_dtype(a, b));
}

Tensor operator/(const Operand& a, const Operand& b) {
  return divide(a.tensor(), b.tensor(), floating(common_dtype(a, b)));
}

Tensor operator-(const Tensor& x) {
  const auto chain_rule = [](Backward& pass) { pass.add(0, -pass.dy()); };
  return apply_op(Pointwise{"negate", Arithmetic::negate, x.dtype(), Keep::nothing, chain_rule},
                  {x});
}

Tensor pow(const Operand& base, const Operand& exponent) {
  const DType dtype = floating(common_dtype(base, exponent));
  if (exponent.is_number()) {
    return power_of(base.tensor().to(dtype), exponent.tensor().item());
  }
  // Where the formulas would give 0 times infinity, the function is flat, and a base of 1 says so.
  const auto chain_rule = [](Backward& pass) {
    const Tensor a = operand(pass, 0);
    const Tensor b = operand(pass, 1);
    if (pass.needs(0)) {
      const Tensor is_flat = (b == 0) & ~is_finite(1 / a.detach());
      pass.add(0, pass.dy() * b * pow(where(is_flat, 1, a), b - 1));
    }
    if (pass.needs(1)) {
      const Tensor is_flat = (a == 0) & (b >= 0);
      pass.add(1, pass.dy() * pass.output() * log(where(is_flat, 1, a)));
    }
  };
  return apply_op(Pointwise{"pow", Function::pow, dtype, Keep::all, chain_rule},
                  {base.tensor(), exponent.tensor()});
}

Tensor maximum(const Operand& a, const Operand& b) {
  return extreme("maximum", Arithmetic::maximum, a, b);
}

Tensor minimum(const Operand& a, const Operand& b) {
  return extreme("minimum", Arithmetic::minimum, a, b);
}

Tensor clamp(const Tensor& x, const Operand& low, const Operand& high) {
  const auto chain_rule = [](Backward& pass) {
    const Tensor& dy = pass.dy();
    if (pass.needs(0)) {
      pass.add(0, where_equal(dy, pass.input(0), pass.output()));
    }
    if (pass.needs(1) || pass.needs(2)) {
      const Tensor x = operand(pass, 0);
      const Tensor low = operand(pass, 1);
      const Tensor high = operand(pass, 2);
      pass.add(1, where((x < low) & (low < high), dy, 0));
      pass.add(2, where((x > high) | (high < low), dy, 0));
    }
  };
  const DType dtype = std::max(common_dtype(x, low), common_dtype(x, high));
  return apply_op(Pointwise{"clamp", Arithmetic::clamp, dtype, Keep::all, chain_rule},
                  {x, low.tensor(), high.tensor()});
}

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  throw_unless(condition.dtype() == DType::boolean, "where: the condition must be bool, but it is ",
               condition.dtype());
  const auto chain_rule = [](Backward& pass) {
    if (pass.needs(1)) {
      pass.add(1, where(pass.input(0), pass.dy(), 0));
    }
    if (pass.needs(2)) {
      pass.add(2, where(pass.input(0), 0, pass.dy()));
    }
  };
  return apply_op(
      Pointwise{"where", Arithmetic::where, common_dtype(a, b), Keep::first_input, chain_rule},
      {condition, a.tensor(), b.tensor()});
}

}  // namespace gradus
