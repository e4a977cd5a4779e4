#include "gradus/ops/compare.hpp"

#include <limits>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/math.hpp"
#include "ops/pointwise.hpp"

namespace gradus {
namespace {

struct Compare {
  static constexpr const char* name = "compare";

  Array forward(const Array& a, const Array& b) const {
    Array result = empty_result(name, DType::boolean, {&a, &b});
    map_into(result, relation, dtype, {&a, &b});
    return result;
  }

  Arithmetic relation;
  DType dtype;
};

Tensor compare(Arithmetic relation, const Operand& a, const Operand& b) {
  return apply_op(Compare{relation, common_dtype(a, b)}, {a.tensor(), b.tensor()});
}

const Tensor& checked_mask(const Tensor& x) {
  throw_unless(x.dtype() == DType::boolean, "&, | and ~ take bool tensors, but this one is ",
               x.dtype());
  return x;
}

}  // namespace

Tensor operator==(const Operand& a, const Operand& b) {
  return compare(Arithmetic::equal, a, b);
}

Tensor operator!=(const Operand& a, const Operand& b) {
  return compare(Arithmetic::not_equal, a, b);
}

Tensor operator<(const Operand& a, const Operand& b) {
  return compare(Arithmetic::less, a, b);
}

Tensor operator<=(const Operand& a, const Operand& b) {
  return compare(Arithmetic::less_equal, a, b);
}

Tensor operator>(const Operand& a, const Operand& b) {
  return b < a;
}

Tensor operator>=(const Operand& a, const Operand& b) {
  return b <= a;
}

Tensor is_nan(const Tensor& x) {
  return compare(Arithmetic::not_equal, x, x);
}

Tensor is_finite(const Tensor& x) {
  return abs(x.detach()) < std::numeric_limits<double>::infinity();
}

Tensor operator&(const Tensor& a, const Tensor& b) {
  return minimum(checked_mask(a), checked_mask(b));
}

Tensor operator|(const Tensor& a, const Tensor& b) {
  return maximum(checked_mask(a), checked_mask(b));
}

Tensor operator~(const Tensor& x) {
  return checked_mask(x) == false;
}

bool equal(const Tensor& a, const Tensor& b) {
  return a.shape() == b.shape() && (a == b).all().item<bool>();
}

bool allclose(const Tensor& a, const Tensor& b, double relative, double absolute) {
  if (a.shape() != b.shape()) {
    return false;
  }
  const Tensor x = a.detach().to(DType::f64);
  const Tensor y = b.detach().to(DType::f64);
  const Tensor near = is_finite(y) & (abs(x - y) <= absolute + relative * abs(y));
  return ((x == y) | near).all().item<bool>();
}

}  // namespace gradus
