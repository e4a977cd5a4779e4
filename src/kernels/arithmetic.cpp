#include "kernels/elementwise.hpp"
#include "kernels/simd/maps.hpp"

namespace gradus::kernels {

template <class T>
template <Isa>
void ApplyArithmetic<T>::run() const {
  auto out = vector(values.out, values.count);
  const auto a = vector(values.a, values.count);
  const auto b = vector(values.b, values.count);
  const auto c = vector(values.c, values.count);
  constexpr T zero = 0;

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
      out = (a > zero).template cast<T>() - (a < zero).template cast<T>();
      break;
    case Arithmetic::maximum:
      out = a.binaryExpr(b, larger);
      break;
    case Arithmetic::minimum:
      out = a.binaryExpr(b, smaller);
      break;
    case Arithmetic::clamp:
      out = a.binaryExpr(b, larger).binaryExpr(c, smaller);
      break;
    case Arithmetic::equal:
      out = (a == b).template cast<T>();
      break;
    case Arithmetic::not_equal:
      out = (a != b).template cast<T>();
      break;
    case Arithmetic::less:
      out = (a < b).template cast<T>();
      break;
    case Arithmetic::less_equal:
      out = (a <= b).template cast<T>();
      break;
    case Arithmetic::where:
      assign_choice(out, a != zero, b, c);
      break;
    case Arithmetic::where_equal:
      assign_choice(out, b == c, a, Vector<T>::Zero(values.count));
      break;
    case Arithmetic::relu:
      out = a.unaryExpr([](T x) { return x < 0 ? 0 : x; });
      break;
    case Arithmetic::relu_backward:
      out = a.binaryExpr(b, [](T dy, T y) { return y <= 0 ? 0 : dy; });
      break;
    case Arithmetic::leaky_relu:
      assign_choice(out, b > zero, a, a * c);
      break;
  }
}

GRADUS_EMIT_FOR_FLOATS(ApplyArithmetic);
GRADUS_EMIT(ApplyArithmetic, Index);

}  // namespace gradus::kernels
