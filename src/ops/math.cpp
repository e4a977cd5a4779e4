#include "gradus/ops/math.hpp"

#include <numbers>

#include "gradus/ops/arithmetic.hpp"
#include "ops/pointwise.hpp"

namespace gradus {
namespace {

using ops::product_of;
using ops::unary;

Tensor to_whole_number(const char* name, Function function, const Tensor& x) {
  return is_floating(x.dtype()) ? unary(x, {.name = name, .function = function}) : x.clone();
}

}  // namespace

Tensor abs(const Tensor& x) {
  return unary(x, {.name = "abs",
                   .function = Arithmetic::abs,
                   .from_input = [](auto& dy, auto& x) { return dy * sign(x); },
                   .in_one_pass = Arithmetic::abs_backward,
                   .takes_integers = true});
}

Tensor sign(const Tensor& x) {
  return unary(x, {.name = "sign", .function = Arithmetic::sign, .takes_integers = true});
}

Tensor floor(const Tensor& x) {
  return to_whole_number("floor", Function::floor, x);
}

Tensor ceil(const Tensor& x) {
  return to_whole_number("ceil", Function::ceil, x);
}

Tensor round(const Tensor& x) {
  return to_whole_number("round", Function::round, x);
}

Tensor square(const Tensor& x) {
  return unary(x, {.name = "square",
                   .function = Arithmetic::square,
                   .from_input = [](auto& dy, auto& x) { return product_of(dy, x, 2); },
                   .takes_integers = true});
}

Tensor sqrt(const Tensor& x) {
  return unary(x, {.name = "sqrt",
                   .function = Function::sqrt,
                   .from_output = [](auto& dy, auto& y) { return dy / (2 * y); }});
}

Tensor rsqrt(const Tensor& x) {
  return unary(x,
               {.name = "rsqrt", .function = Function::rsqrt, .from_output = [](auto& dy, auto& y) {
                  return product_of(dy, product_of(y, y, y), -0.5);
                }});
}

Tensor exp(const Tensor& x) {
  return unary(x, {.name = "exp", .function = Function::exp, .from_output = [](auto& dy, auto& y) {
                     return dy * y;
                   }});
}

Tensor expm1(const Tensor& x) {
  return unary(x, {.name = "expm1",
                   .function = Function::expm1,
                   .from_input = [](auto& dy, auto& x) { return dy * exp(x); }});
}

Tensor log(const Tensor& x) {
  return unary(x, {.name = "log", .function = Function::log, .from_input = [](auto& dy, auto& x) {
                     return dy / x;
                   }});
}

Tensor log1p(const Tensor& x) {
  return unary(x, {.name = "log1p",
                   .function = Function::log1p,
                   .from_input = [](auto& dy, auto& x) { return dy / (1 + x); }});
}

Tensor sin(const Tensor& x) {
  return unary(x, {.name = "sin", .function = Function::sin, .from_input = [](auto& dy, auto& x) {
                     return dy * cos(x);
                   }});
}

Tensor cos(const Tensor& x) {
  return unary(x, {.name = "cos", .function = Function::cos, .from_input = [](auto& dy, auto& x) {
                     return -dy * sin(x);
                   }});
}

Tensor tan(const Tensor& x) {
  return unary(x, {.name = "tan", .function = Function::tan, .from_output = [](auto& dy, auto& y) {
                     return dy * (1 + y * y);
                   }});
}

Tensor atan(const Tensor& x) {
  return unary(x, {.name = "atan", .function = Function::atan, .from_input = [](auto& dy, auto& x) {
                     return dy / (1 + x * x);
                   }});
}

Tensor erf(const Tensor& x) {
  return unary(x, {.name = "erf", .function = Function::erf, .from_input = [](auto& dy, auto& x) {
                     return dy * (2 * std::numbers::inv_sqrtpi) * exp(-(x * x));
                   }});
}

}  // namespace gradus
