#include "gradus/ops/math.hpp"

#include <numbers>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"
#include "ops/unary.hpp"

namespace gradus {
namespace {

// A function made of flat steps.
Tensor staircase(const char* op, Formula formula, const Tensor& x) {
  const bool already_whole = !is_floating(x.dtype()) && std::holds_alternative<Function>(formula);
  const Tensor y = already_whole ? x.clone() : evaluate(op, formula, x.dtype(), x);
  return record_op(op, y, {x}, [](const Tensor& dy) { return zeros_like(dy); });
}

}  // namespace

Tensor abs(const Tensor& x) {
  const Tensor y = evaluate("abs", Arithmetic::abs, x.dtype(), x);
  return record_op("abs", y, {x}, [x](const Tensor& dy) {
    return evaluate("abs", Arithmetic::times_sign, dy.dtype(), dy, x);
  });
}

Tensor sign(const Tensor& x) {
  return staircase("sign", Arithmetic::sign, x);
}

Tensor floor(const Tensor& x) {
  return staircase("floor", Function::floor, x);
}

Tensor ceil(const Tensor& x) {
  return staircase("ceil", Function::ceil, x);
}

Tensor round(const Tensor& x) {
  return staircase("round", Function::round, x);
}

Tensor square(const Tensor& x) {
  const Tensor y = evaluate("square", Arithmetic::multiply, x.dtype(), x, x);
  return record_op("square", y, {x}, [x](const Tensor& dy) { return product_of(dy, x, 2); });
}

Tensor sqrt(const Tensor& x) {
  return derived_from_output("sqrt", Function::sqrt, x,
                             [](auto& dy, auto& y) { return dy / (2 * y); });
}

Tensor rsqrt(const Tensor& x) {
  return derived_from_output("rsqrt", Function::rsqrt, x, [](auto& dy, auto& y) {
    return product_of(dy, product_of(y, y, y), -0.5);
  });
}

Tensor exp(const Tensor& x) {
  return derived_from_output("exp", Function::exp, x, [](auto& dy, auto& y) { return dy * y; });
}

Tensor expm1(const Tensor& x) {
  return derived_from_input("expm1", Function::expm1, x,
                            [](auto& dy, auto& x) { return dy * exp(x); });
}

Tensor log(const Tensor& x) {
  return derived_from_input("log", Function::log, x, [](auto& dy, auto& x) { return dy / x; });
}

Tensor log1p(const Tensor& x) {
  return derived_from_input("log1p", Function::log1p, x,
                            [](auto& dy, auto& x) { return dy / (1 + x); });
}

Tensor sin(const Tensor& x) {
  return derived_from_input("sin", Function::sin, x, [](auto& dy, auto& x) { return dy * cos(x); });
}

Tensor cos(const Tensor& x) {
  return derived_from_input("cos", Function::cos, x,
                            [](auto& dy, auto& x) { return -dy * sin(x); });
}

Tensor tan(const Tensor& x) {
  return derived_from_output("tan", Function::tan, x,
                             [](auto& dy, auto& y) { return dy * (1 + y * y); });
}

Tensor atan(const Tensor& x) {
  return derived_from_input("atan", Function::atan, x,
                            [](auto& dy, auto& x) { return dy / (1 + x * x); });
}

Tensor erf(const Tensor& x) {
  return derived_from_input("erf", Function::erf, x, [](auto& dy, auto& x) {
    return dy * (2 * std::numbers::inv_sqrtpi) * exp(-(x * x));
  });
}

}  // namespace gradus
