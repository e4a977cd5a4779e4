#include "kernels/functions.hpp"

#include <numbers>

#include "kernels/simd/series.hpp"

#include <unsupported/Eigen/SpecialFunctions>

namespace gradus::kernels {
namespace {

template <class T>
using Out = Eigen::Map<Vector<T>>;
template <class T>
using In = Eigen::Map<const Vector<T>>;

// Has the library redo the rare elements that a vectorised form gets wrong.
template <class T, class IsRare, class Exact>
void redo_where(Out<T> out, const IsRare& is_rare, const Exact& exact) {
  int any = 0;
#pragma omp simd reduction(| : any)
  for (Index i = 0; i < out.size(); ++i) {
    any |= is_rare(i) ? 1 : 0;
  }
  for (Index i = 0; any != 0 && i < out.size(); ++i) {
    out[i] = is_rare(i) ? exact(i) : out[i];
  }
}

// Eigen's exp overflows a little before the true value does.
template <class T>
void exponential(Out<T> out, const In<T>& x) {
  constexpr T nearly_too_large = sizeof(T) == sizeof(float) ? 88 : 709;
  assign_exp(out, x);
  redo_where(
      out, [=](Index i) { return x[i] > nearly_too_large; },
      [=](Index i) { return std::exp(x[i]); });
}

// Doubles are for checks, so they take the library's own functions. Floats take quicker ways.

void exponential_less_one(Out<double> out, const In<double>& x) {
  out = x.unaryExpr([](double value) { return std::expm1(value); });
}

void exponential_less_one(Out<float> out, const In<float>& x) {
  exponential(out, x);
  out = x.binaryExpr(out,
                     [](float value, float power) { return series::exp_less_one(value, power); });
}

void sine(Out<double> out, const In<double>& x, bool cosine) {
  out = x.unaryExpr([=](double value) { return cosine ? std::cos(value) : std::sin(value); });
}

void sine(Out<float> out, const In<float>& x, bool cosine) {
  out = x.unaryExpr(
      [shift = cosine ? 0.5F : 0.0F](float value) { return series::sine(value, shift); });
  redo_where(
      out, [=](Index i) { return std::abs(x[i]) > series::largest_angle; },
      [=](Index i) { return cosine ? std::cos(x[i]) : std::sin(x[i]); });
}

template <class T>
void tangent(Out<T> out, const In<T>& x, Resources resources) {
  const Scratch<T> cosines(x.size(), resources);
  sine(vector(cosines.data(), x.size()), x, true);
  sine(out, x, false);
  out /= vector(cosines.data(), x.size());
}

void arctangent(Out<double> out, const In<double>& x) {
  out = x.atan();
}

void arctangent(Out<float> out, const In<float>& x) {
  out = x.unaryExpr([](float value) { return series::arctangent(value); });
}

// Eigen 5's own gives NaN for a very large double.
template <class Expression>
auto error_function(const Expression& x) {
  if constexpr (std::is_same_v<typename Expression::Scalar, double>) {
    return x.unaryExpr([](double value) { return std::erf(value); });
  } else {
    return x.erf();
  }
}

void power(Out<double> out, const In<double>& x, const In<double>& y, Resources /*resources*/) {
  out = x.binaryExpr(y, [](double base, double exponent) { return std::pow(base, exponent); });
}

// exp(y log x), which in double has digits to spare.
void power(Out<float> out, const In<float>& x, const In<float>& y, Resources resources) {
  const Scratch<double> buffer(x.size(), resources);
  auto wide = vector(buffer.data(), x.size());
  wide = x.cast<double>();
  wide = wide.log();
  wide *= y.cast<double>();
  wide = wide.exp();
  out = wide.cast<float>();
  redo_where(
      out,
      [=](Index i) {
        const bool undefined = is_nan(out[i]);
        return !(x[i] > 0) || undefined;
      },
      [=](Index i) { return std::pow(x[i], y[i]); });
}

// softplus(x) = log1p(exp(-|x|)) + max(x, 0), so |x| is charged to the class that x speaks against.
// If that has no weight it costs nothing, even where x is infinite.
template <class T>
void logistic_loss(Out<T> out, const In<T>& x, const In<T>& positive, const In<T>& negative) {
  out = (positive + negative) * (-x.abs()).exp().log1p();
#pragma omp simd
  for (Index i = 0; i < out.size(); ++i) {
    const T if_below = positive[i];
    const T if_above = negative[i];
    const T weight = x[i] < 0 ? if_below : if_above;
    const T cost = weight * std::abs(x[i]);
    out[i] += weight == 0 ? 0 : cost;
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
  const auto& dy = a;  // what the derivatives call their operands
  const auto& x = b;
  const auto& y = b;
  constexpr T zero = 0;
  constexpr T half = 0.5;
  constexpr T one = 1;
  constexpr T root_half = std::numbers::sqrt2 / 2;
  constexpr T normal_peak = std::numbers::inv_sqrtpi * root_half;
  const auto sigmoid = [&](const auto& x) { return one / (one + (-x).exp()); };
  const auto normal_cdf = [&](const auto& x) {
    return half * (one + error_function(x * root_half));
  };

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
      exponential(out, a);
      break;
    case Function::expm1:
      exponential_less_one(out, a);
      break;
    case Function::log:
      out = a.log();
      break;
    case Function::log1p:
      out = a.log1p();
      break;
    case Function::sin:
      sine(out, a, false);
      break;
    case Function::cos:
      sine(out, a, true);
      break;
    case Function::tan:
      tangent(out, a, resources);
      break;
    case Function::atan:
      arctangent(out, a);
      break;
    case Function::erf:
      out = error_function(a);
      break;
    case Function::pow:
      power(out, a, b, resources);
      break;
    case Function::tanh:
      out = a.tanh();
      break;
    case Function::sigmoid:
      out = sigmoid(a);
      break;
    case Function::gelu:
      out = a * normal_cdf(a);
      break;
    case Function::silu:
      out = a * sigmoid(a);
      break;
    case Function::softplus:  // in a form that cannot overflow
      out = a.max(zero) + (-a.abs()).exp().log1p();
      break;
    case Function::elu:
      exponential_less_one(out, a);
      assign_choice(out, a > zero, a, b * out);
      break;
    case Function::huber:
      out = a.abs().min(b);
      out *= a.abs() - half * out;
      break;
    case Function::logistic_loss:
      logistic_loss(out, a, b, c);
      break;
    case Function::tanh_backward:
      out = dy * (one - y.square());
      break;
    case Function::sigmoid_backward:
      out = dy * y * (one - y);
      break;
    case Function::gelu_backward:
      out = dy * (normal_cdf(x) + x * normal_peak * (-half * x.square()).exp());
      break;
    case Function::silu_backward:
      out = sigmoid(x);
      out = dy * out * (one + x * (one - out));
      break;
    case Function::elu_backward:
      out = dy * c * x.exp();
      assign_choice(out, x > zero, dy, out);
      break;
    case Function::logistic_loss_slope:
      out = (b + c) * sigmoid(a) - b;
      break;
  }
}

GRADUS_EMIT_FOR_FLOATS(ApplyFunction);

}  // namespace gradus::kernels
