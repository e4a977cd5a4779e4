#include "ops/pointwise.hpp"

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"

namespace gradus::ops {
namespace {

// The setting, if there is one, follows the other operands.
Array map_with_setting(const Unary& op, Mapping mapping, DType dtype, Operands operands) {
  if (!op.setting) {
    return map_elements(op.name, mapping, dtype, operands);
  }
  const Array setting = Array::full({}, *op.setting, dtype);
  *std::ranges::find(operands, nullptr) = &setting;
  return map_elements(op.name, mapping, dtype, operands);
}

}  // namespace

Array Unary::forward(const Array& x) const {
  return map_with_setting(*this, function, takes_integers ? x.dtype() : floating(x.dtype()), {&x});
}

Tensor Unary::derivative(Backward& pass) const {
  if (from_input) {
    return from_input(pass.dy(), pass.input(0));
  }
  return from_output ? from_output(pass.dy(), pass.output()) : flat(pass.dy());
}

Tensor Unary::fused_derivative(Backward& pass) const {
  if (!in_one_pass) {
    return derivative(pass);
  }
  const Array& dy = pass.dy().array();
  const Tensor kept = from_input ? pass.input(0) : pass.output();
  return map_with_setting(*this, *in_one_pass, dy.dtype(), {&dy, &kept.array()});
}

Tensor flat(const Tensor& dy) {
  return dy.requires_grad() ? where(tensor(false), dy, 0) : zeros_like(dy);
}

Tensor unary(const Tensor& x, Unary&& op) {
  return apply_op(std::move(op), {x});
}

Array Pointwise::forward(std::span<const Tensor> operands) const {
  Operands arrays{};
  std::ranges::transform(operands, arrays.begin(), [](const Tensor& x) { return &x.array(); });
  return map_elements(name, function, dtype, arrays);
}

Tensor product_of(const Tensor& a, const Tensor& b, const Operand& c) {
  const auto chain_rule = [](Backward& pass) {
    for (const std::size_t i : {0, 1, 2}) {
      if (pass.needs(i)) {
        pass.add(i, product_of(pass.dy(), pass.input((i + 1) % 3), pass.input((i + 2) % 3)));
      }
    }
  };
  return apply_op(Pointwise{"multiply", Arithmetic::product, a.dtype(), Keep::inputs, chain_rule},
                  {a, b, c.tensor()});
}

Tensor weigh(const Tensor& weights, const Tensor& values) {
  const auto chain_rule = [](Backward& pass) {
    for (const std::size_t i : {0, 1}) {
      if (pass.needs(i)) {
        pass.add(i, pass.dy() * pass.input(1 - i));
      }
    }
  };
  return apply_op(Pointwise{"weigh", Arithmetic::weigh, values.dtype(), Keep::inputs, chain_rule},
                  {weights, values});
}

}  // namespace gradus::ops
