#include "gradus/ops/activations.hpp"

#include <numbers>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/math.hpp"
#include "ops/pointwise.hpp"

namespace gradus {

using ops::unary;

Tensor tanh(const Tensor& x) {
  return unary(x, {.name = "tanh",
                   .function = Function::tanh,
                   .from_output = [](auto& dy, auto& y) { return dy * (1 - y * y); },
                   .in_one_pass = Function::tanh_backward});
}

Tensor sigmoid(const Tensor& x) {
  return unary(x, {.name = "sigmoid",
                   .function = Function::sigmoid,
                   .from_output = [](auto& dy, auto& y) { return dy * y * (1 - y); },
                   .in_one_pass = Function::sigmoid_backward});
}

Tensor relu(const Tensor& x) {
  return unary(x, {.name = "relu",
                   .function = Arithmetic::relu,
                   .from_output = [](auto& dy, auto& y) { return where(y <= 0, 0, dy); },
                   .in_one_pass = Arithmetic::relu_backward});
}

Tensor leaky_relu(const Tensor& x, double slope) {
  return unary(x, {.name = "leaky_relu",
                   .function = Arithmetic::leaky_relu,
                   .from_input = [=](auto& dy, auto& x) { return where(x > 0, dy, dy * slope); },
                   .in_one_pass = Arithmetic::leaky_relu_backward,
                   .setting = slope});
}

Tensor elu(const Tensor& x, double alpha) {
  const auto chain_rule = [=](const Tensor& dy, const Tensor& x) {
    const Tensor is_linear = x > 0;  // there exp(x) might overflow, and 0 times that is NaN
    return where(is_linear, dy, dy * alpha * exp(where(is_linear, 0, x)));
  };
  return unary(x, {.name = "elu",
                   .function = Function::elu,
                   .from_input = chain_rule,
                   .in_one_pass = Function::elu_backward,
                   .setting = alpha});
}

Tensor gelu(const Tensor& x) {
  const auto chain_rule = [](const Tensor& dy, const Tensor& x) {
    using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
    const Tensor distribution = (1 + erf(x / sqrt2)) / 2;
    const Tensor density = exp(square(x) / -2) * (inv_sqrtpi / sqrt2);
    return dy * (distribution + x * density);
  };
  return unary(x, {.name = "gelu",
                   .function = Function::gelu,
                   .from_input = chain_rule,
                   .in_one_pass = Function::gelu_backward});
}

Tensor silu(const Tensor& x) {
  const auto chain_rule = [](const Tensor& dy, const Tensor& x) {
    const Tensor gate = sigmoid(x);
    return dy * gate * (1 + x * (1 - gate));
  };
  return unary(x, {.name = "silu",
                   .function = Function::silu,
                   .from_input = chain_rule,
                   .in_one_pass = Function::silu_backward});
}

Tensor softplus(const Tensor& x) {
  return unary(x, {.name = "softplus",
                   .function = Function::softplus,
                   .from_input = [](auto& dy, auto& x) { return dy * sigmoid(x); }});
}

}  // namespace gradus
