#include "kernels/arithmetic.hpp"

#include "kernels/simd/maps.hpp"

namespace gradus::kernels {
namespace {

template <class T, class Test>
auto zero_or_one(Test test) {
  return [test](T a, T b) { return test(a, b) ? T(1) : T(0); };
}

}  // namespace

template <class T>
template <Isa>
void ApplyArithmetic<T>::run() const {
  auto out = vector(values.out, values.count);
  const auto a = vector(values.a, values.count);
  const auto b = vector(values.b, values.count);
  const auto c = vector(values.c, values.count);
  constexpr T zero = 0;
  const auto sign = [](T x) -> T { return (x > 0 ? T(1) : T(0)) - (x < 0 ? T(1) : T(0)); };

  // Bytes hold only booleans, so the compiler may leave out what makes no sense for those.
  if (sizeof(T) == 1 && !is_logical(formula)) {
    return;
  }
  switch (formula) {
    case Arithmetic::add:
      out = a + b;
      break;
    case Arithmetic::subtract:
      out = a - b;
      break;
    case Arithmetic::multiply:
      out = a * b;
      break;
    case Arithmetic::square:
      out = a * a;
      break;
    case Arithmetic::divide:
      out = a / b;
      break;
    case Arithmetic::negate:
      out = -a;
      break;
    case Arithmetic::abs:
      out = a.abs();
      break;
    case Arithmetic::sign:
      out = a.unaryExpr(sign);
      break;
    case Arithmetic::maximum:
      out = a.binaryExpr(b, larger);
      break;
    case Arithmetic::minimum:
      out = a.binaryExpr(b, smaller);
      break;
    case Arithmetic::clamp:
      out = a.binaryExpr(b, larger);
      out = out.binaryExpr(c, smaller);
      break;
    case Arithmetic::equal:
      out = a.binaryExpr(b, zero_or_one<T>(std::equal_to()));
      break;
    case Arithmetic::not_equal:
      out = a.binaryExpr(b, zero_or_one<T>(std::not_equal_to()));
      break;
    case Arithmetic::less:
      out = a.binaryExpr(b, zero_or_one<T>(std::less()));
      break;
    case Arithmetic::less_equal:
      out = a.binaryExpr(b, zero_or_one<T>(std::less_equal()));
      break;
    case Arithmetic::where:
      assign_choice(out, a != zero, b, c);
      break;
    case Arithmetic::where_equal:
      assign_choice(out, b == c, a, Vector<T>::Zero(values.count));
      break;
    case Arithmetic::product:
      out = a * b * c;
      break;
    case Arithmetic::cube:
      out = a * a * a;
      break;
    case Arithmetic::weigh:
      assign_choice(out, a == zero, a, a * b);
      break;
    case Arithmetic::relu:
      out = a.unaryExpr([](T x) -> T { return x < 0 ? 0 : x; });
      break;
    case Arithmetic::leaky_relu:
      assign_choice(out, a > zero, a, a * b);
      break;
    case Arithmetic::abs_backward:
      out = a.binaryExpr(b, [=](T dy, T x) -> T { return dy * sign(x); });
      break;
    case Arithmetic::relu_backward:
      out = a.binaryExpr(b, [](T dy, T y) -> T { return y <= 0 ? 0 : dy; });
      break;
    case Arithmetic::leaky_relu_backward:
      assign_choice(out, b > zero, a, a * c);
      break;
  }
}

GRADUS_EMIT_FOR_FLOATS(ApplyArithmetic);
GRADUS_EMIT(ApplyArithmetic, Index);
GRADUS_EMIT(ApplyArithmetic, std::uint8_t);

}  // namespace gradus::kernels
