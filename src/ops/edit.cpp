// Edits in place.
#include <algorithm>

#include "array/walk.hpp"
#include "autograd/observer.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "ops/pointwise.hpp"

namespace gradus {
namespace {

void check_writable(std::string_view op, const Tensor& target, const Tensor& source) {
  throw_unless(broadcast_shapes(op, target.shape(), source.shape()) == target.shape(), op,
               ": a value of the shape ", source.shape(), " does not fit into ", target.shape());
  for (Index axis = 0; axis < target.dim(); ++axis) {
    throw_unless(target.shape()[axis] <= 1 || target.strides()[axis] != 0, op,
                 ": the tensor is an expanded view, whose elements share memory; clone() it first");
  }
}

// Where history is being recorded, the edit is really the out-of-place op, whose result
// then takes the tensor's place. Nobody can tell, as long as nothing else sees the old value.
template <class OutOfPlace, class InPlace>
Tensor edit(std::string_view op, const Tensor& target, std::initializer_list<Tensor> sources,
            const OutOfPlace& out_of_place, const InPlace& in_place) {
  for (const Tensor& source : sources) {
    check_writable(op, target, source);
  }
  if (is_captured(target) || std::ranges::any_of(sources, is_captured)) {
    capture_edit(target, out_of_place(target).to(target.dtype()));
    return target;
  }
  if (!needs_recording({&target, 1}) && !needs_recording(sources)) {
    in_place(target.array());
    target.array().mark_changed();
    return target;
  }
  throw_unless(!target.requires_grad() || !target.is_leaf(), op,
               ": a leaf that requires a gradient can be edited only under NoGrad");
  // In `x *= x`, the operand and `sources` each hold a handle too.
  const Index own_handles =
      1 + 2 * std::count_if(sources.begin(), sources.end(),
                            [&](const Tensor& source) { return source.is_same(target); });
  throw_unless(target.array().is_exclusive() && target.handle_count() == own_handles, op,
               ": the tensor is a view, or its value is kept for backward or by another handle, so "
               "an edit cannot be recorded; use NoGrad, or write x = x + y");
  const Tensor before(target.array(), target.node());
  target.become(out_of_place(before).to(target.dtype()));
  return target;
}

// In `x *= x`, the operand is the x from before the edit.
Operand as_it_was(const Operand& operand, const Tensor& target, const Tensor& before) {
  return operand.tensor().is_same(target) ? before : operand;
}

Tensor combine(std::string_view op, const Tensor& target, const Operand& other, Arithmetic formula,
               Tensor (*out_of_place)(const Operand&, const Operand&)) {
  const DType common = common_dtype(target, other);
  const DType dtype = formula == Arithmetic::divide ? floating(common) : common;
  throw_unless(is_floating(target.dtype()) || !is_floating(dtype), op, ": the result is ", dtype,
               ", which does not fit into ", target.dtype());
  return edit(
      op, target, {other.tensor()},
      [&](const Tensor& before) { return out_of_place(before, as_it_was(other, target, before)); },
      [&](const Array& values) {
        const Array source = safe_from_writes_to(values, other.tensor().array());
        map_into(values, formula, dtype, {&values, &source});
      });
}

}  // namespace

Tensor Tensor::copy_(const Operand& source) const {
  return edit(
      "copy_", *this, {source.tensor()},
      [&](const Tensor& before) { return source.tensor().expand(before.shape()).clone(); },
      [&](const Array& values) { values.copy_from(source.tensor().array()); });
}

Tensor Tensor::fill_(double value) const {
  return copy_(value);
}

Tensor Tensor::clamp_(const Operand& low, const Operand& high) const {
  const auto clamped = [&](const Tensor& before) {
    return clamp(before, as_it_was(low, *this, before), as_it_was(high, *this, before));
  };
  return edit("clamp_", *this, {low.tensor(), high.tensor()}, clamped,
              [&](const Array& values) { values.copy_from(clamped(values).array()); });
}

Tensor Tensor::operator+=(const Operand& other) const {
  return combine("+=", *this, other, Arithmetic::add, operator+);
}

Tensor Tensor::operator-=(const Operand& other) const {
  return combine("-=", *this, other, Arithmetic::subtract, operator-);
}

Tensor Tensor::operator*=(const Operand& other) const {
  return combine("*=", *this, other, Arithmetic::multiply, operator*);
}

Tensor Tensor::operator/=(const Operand& other) const {
  return combine("/=", *this, other, Arithmetic::divide, operator/);
}

}  // namespace gradus
