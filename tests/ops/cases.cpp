#include "ops/cases.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "gradus/autograd/grad.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/join.hpp"
#include "gradus/runtime/random.hpp"
#include "ops/family.hpp"

namespace gradus::testing {
namespace {

using Sizes = std::map<char, Index>;

Sizes draw_sizes(const std::vector<Extent>& extents, Scale scale) {
  Sizes sizes;
  for (const Extent& extent : extents) {
    const Index fixed = scale == Scale::small ? extent.small : extent.large;
    sizes[extent.letter] = scale == Scale::tiny ? draw_between(extent.least, extent.most) : fixed;
  }
  return sizes;
}

Shape shape_of(const std::string& pattern, const Sizes& sizes) {
  Shape shape;
  if (pattern.empty()) {
    return shape;
  }
  for (const std::string& axis : split_text(pattern, ' ')) {
    shape.push_back(1);
    for (const char factor : axis) {
      shape.back() *= std::isdigit(factor) != 0 ? factor - '0' : sizes.at(factor);
    }
  }
  return shape;
}

Tensor draw_values(const Input& input, const Sizes& sizes) {
  const Shape shape = shape_of(input.shape, sizes);
  switch (input.values) {
    case Values::positive:
      return 0.5 + 2 * rand(shape);
    case Values::probability:
      return 0.05 + 0.9 * rand(shape);
    case Values::whole:
      return randint(-2, 3, shape).to(DType::f32);
    case Values::mask:
      return rand(shape) < 0.5;
    case Values::position:
      return randint(0, sizes.at(input.limit), shape);
    case Values::normal:
      break;
  }
  return randn(shape);
}

Tensor draw_input(const Input& input, const Sizes& sizes, Scale scale) {
  const Tensor values = draw_values(input, sizes);
  if (scale == Scale::tiny) {
    return with_random_strides(values);
  }
  return values.array().in_order(input.order.empty() ? Dims::counting(values.dim()) : input.order);
}

// Unlike `to`, this keeps the gaps between the elements.
Array converted_with_strides(const Array& values, DType dtype) {
  Index span = 1;
  for (Index axis = 0; axis < values.dim(); ++axis) {
    span += std::max<Index>(values.shape()[axis] - 1, 0) * values.strides()[axis];
  }
  Array copy = Array::full({span}, 0, dtype).view(values.shape(), values.strides());
  copy.copy_from(values);
  return copy;
}

std::vector<Tensor> as_leaves(Inputs inputs, DType dtype) {
  std::vector<Tensor> leaves = inputs;
  for (Tensor& leaf : leaves) {
    if (is_floating(leaf.dtype())) {
      leaf = Tensor(converted_with_strides(leaf.array(), dtype)).requires_grad_();
    }
  }
  return leaves;
}

}  // namespace

OpCase& Family::operator()(const std::string& name, const std::string& torch,
                           const std::vector<Input>& inputs,
                           std::function<Tensor(Inputs)> function) {
  const auto draw = [inputs, extents = extents_](Scale scale) {
    const Sizes sizes = draw_sizes(extents, scale);
    std::vector<Tensor> drawn;
    drawn.reserve(inputs.size());
    for (const Input& input : inputs) {
      drawn.push_back(draw_input(input, sizes, scale));
    }
    return drawn;
  };
  table_.push_back({name, torch, std::move(function), draw});
  return table_.back();
}

const std::vector<OpCase>& op_cases() {
  static const std::vector<OpCase> all = [] {
    std::vector<OpCase> table;
    add_elementwise_cases(table);
    add_tensor_cases(table);
    add_layer_cases(table);
    add_loss_cases(table);
    return table;
  }();
  return all;
}

Tensor special_input() {
  const Tensor sizes = tensor({0.0F, 1e-3F, 0.5F, 1.0F, 15.0F, INFINITY, NAN});
  return cat({sizes, -sizes});
}

Index draw_between(Index least, Index most) {
  return least + static_cast<Index>(next_random_stream().below(most - least + 1, 0));
}

Tensor with_random_strides(const Tensor& values) {
  const Dims order = next_random_stream().permutation(values.dim());
  Array copy = Array::empty(values.shape(), values.dtype(), order);
  if (values.dim() > 0 && values.numel() > 0 && draw_between(0, 2) == 0) {
    const Index axis = draw_between(0, values.dim() - 1);
    const Index size = values.size(axis);
    const Index step = draw_between(1, 2);
    const Array roomy =
        Array::empty(values.shape().with(axis, step * size + 1), values.dtype(), order);
    roomy.fill(1);
    copy = roomy.slice(axis, 1, size, step);
  }
  copy.copy_from(values.array());
  return copy;
}

Tensor upstream_gradient(const Tensor& result) {
  std::vector<float> values(result.numel());
  for (Index i = 0; i < result.numel(); ++i) {
    values[i] = static_cast<float>(2 * (i * 37 % 101) - 85) / 64;
  }
  return tensor(values, result.shape()).to(result.dtype());
}

TensorMap value_and_gradients(const std::function<Tensor(Inputs)>& function, Inputs inputs,
                              DType dtype) {
  const std::vector<Tensor> leaves = as_leaves(inputs, dtype);
  const Tensor y = function(leaves);
  TensorMap results{{"y", y.detach()}};
  if (y.requires_grad()) {
    y.backward(upstream_gradient(y));
  }
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    if (leaves[i].grad().defined()) {
      results.emplace(concat_text("dx", i), leaves[i].grad());
    }
  }
  return results;
}

TensorMap second_derivatives(const std::function<Tensor(Inputs)>& function, Inputs inputs,
                             DType dtype) {
  const std::vector<Tensor> leaves = as_leaves(inputs, dtype);
  const Tensor y = function(leaves);
  if (!y.requires_grad()) {
    return {};
  }
  std::vector<Tensor> wanted;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    if (leaves[i].requires_grad()) {
      wanted.push_back(leaves[i]);
      names.push_back(to_text(i));
    }
  }
  TensorMap results;
  const Tensor dy = upstream_gradient(y).requires_grad_();
  Tensor total = zeros({}, dtype);
  for (const Tensor& g : grad((y * dy).sum(), wanted, {.create_graph = true})) {
    results.emplace("g" + names[results.size()], g.detach());
    total = total + (g * upstream_gradient(g)).sum();
  }
  wanted.push_back(dy);
  names.emplace_back("dy");
  const std::vector<Tensor> second = grad(total, wanted);
  for (std::size_t i = 0; i < second.size(); ++i) {
    results.emplace("h" + names[i], second[i]);
  }
  return results;
}

TensorMap all_derivatives(const OpCase& op, Inputs inputs, DType dtype) {
  TensorMap results = value_and_gradients(op.function, inputs, dtype);
  results.merge(second_derivatives(op.function, inputs, dtype));
  return results;
}

}  // namespace gradus::testing
