#include "ops/dtypes.hpp"

namespace gradus {
namespace {

int authority(const Operand& operand) {
  if (operand.is_number()) {
    return 0;
  }
  return operand.tensor().dim() == 0 ? 1 : 2;
}

int kind(DType dtype) {
  if (dtype == DType::boolean) {
    return 0;
  }
  return is_floating(dtype) ? 2 : 1;
}

DType own_dtype(const Operand& operand) {
  const DType dtype = operand.tensor().dtype();
  return operand.is_number() ? std::min(dtype, DType::f32) : dtype;
}

}  // namespace

DType common_dtype(const Operand& a, const Operand& b) {
  const DType first = own_dtype(a);
  const DType second = own_dtype(b);
  if (authority(a) == authority(b) || kind(first) != kind(second)) {
    return std::max(first, second);
  }
  return authority(a) > authority(b) ? first : second;
}

void check_floating(std::string_view op, const Tensor& input) {
  throw_unless(is_floating(input.dtype()), op, ": the input must be f32 or f64, but it is ",
               input.dtype(), "; convert it with to()");
}

void check_same_dtype(std::string_view op, const Tensor& input, const Tensor& other,
                      std::string_view other_name) {
  check_floating(op, input);
  if (other.defined()) {
    throw_unless(other.dtype() == input.dtype(), op, ": the input is ", input.dtype(), ", but the ",
                 other_name, " is ", other.dtype(), "; convert one with to()");
  }
}

}  // namespace gradus
