#include <numbers>

#include "kernels/elementwise.hpp"
#include "kernels/simd/maps.hpp"

#include <unsupported/Eigen/SpecialFunctions>

namespace gradus::kernels {
namespace {

// Eigen's exp overflows a little before the true value does.
template <class T, class Argument>
void mend_overflow(Eigen::Map<Vector<T>> result, const Argument& x) {
  constexpr T nearly_too_large = sizeof(T) == sizeof(float) ? 88 : 709;
  if ((x > nearly_too_large).template cast<int>().sum() > 0) {
    result = result.binaryExpr(
        x, [](T y, T exponent) { return exponent > nearly_too_large ? std::exp(exponent) : y; });
  }
}

}  // namespace

template <class T>
template <Isa>
void ApplyFunction<T>::run() const {
  auto out = vector(values.out, values.count);
  const auto a = vector(values.a, values.count);
  const auto b = vector(values.b, values.count);
  const auto c = vector(values.c, values.count);
  constexpr T zero = 0;
  constexpr T half = 0.5;
  constexpr T one = 1;
  constexpr T root_half = std::numbers::sqrt2 / 2;
  constexpr T normal_peak = std::numbers::inv_sqrtpi * root_half;
  const auto sigmoid = [&](const auto& x) { return one / (one + (-x).exp()); };
  const auto normal_cdf = [&](const auto& x) { return half * (one + (x * root_half).erf()); };

  switch (formula) {
    case Function::floor:
      out = a.floor();
      break;
    case Function::ceil:
      out = a.ceil();
      break;
    case Function::round:
      out = a.rint();
      break;
    case Function::sqrt:  // Eigen 3.4's own is an approximation
      out = a.unaryExpr([](T x) { return std::sqrt(x); });
      break;
    case Function::rsqrt:
      out = a.unaryExpr([](T x) { return 1 / std::sqrt(x); });
      break;
    case Function::exp:
      assign_exp(out, a);
      mend_overflow(out, a);
      break;
    case Function::expm1:
      out = a.expm1();
      mend_overflow(out, a);
      break;
    case Function::log:
      out = a.log();
      break;
    case Function::log1p:
      out = a.log1p();
      break;
    case Function::sin:
      out = a.sin();
      break;
    case Function::cos:
      out = a.cos();
      break;
    case Function::tan:
      out = a.sin() / a.cos();  // Eigen's tan is not vectorised
      break;
    case Function::atan:
      out = a.atan();
      break;
    case Function::erf:
      out = a.erf();
      break;
    case Function::pow:
      out = a.binaryExpr(b, [](T x, T y) { return std::pow(x, y); });
      break;
    case Function::tanh:
      out = a.tanh();
      break;
    case Function::tanh_backward:
      out = a * (one - b.square());
      break;
    case Function::sigmoid:
      out = sigmoid(a);
      break;
    case Function::sigmoid_backward:
      out = a * b * (one - b);
      break;
    case Function::gelu:
      out = a * normal_cdf(a);
      break;
    case Function::gelu_backward:
      out = a * (normal_cdf(b) + b * normal_peak * (-half * b.square()).exp());
      break;
    case Function::silu:
      out = a * sigmoid(a);
      break;
    case Function::silu_backward:
      out = sigmoid(b);
      out = a * out * (one + b * (one - out));
      break;
    case Function::softplus:  // in a form that cannot overflow
      out = a.max(zero) + (-a.abs()).exp().log1p();
      break;
    case Function::logistic_loss:
      out = (b + c) * (-a.abs()).exp().log1p() + b * (-a).max(zero) + c * a.max(zero);
      break;
    case Function::logistic_loss_slope:
      out = (b + c) * sigmoid(a) - b;
      break;
    case Function::huber:
      out = a.abs().min(b);
      out *= a.abs() - half * out;
      break;
    case Function::elu:
      out = b * a.expm1();
      assign_choice(out, a > zero, a, out);
      break;
    case Function::elu_backward:
      out = a * c * b.exp();
      assign_choice(out, b > zero, a, out);
      break;
  }
}

GRADUS_EMIT_FOR_FLOATS(ApplyFunction);

}  // namespace gradus::kernels
