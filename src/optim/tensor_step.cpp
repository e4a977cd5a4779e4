#include "gradus/optim/tensor_rule.hpp"
#include "optim/objective.hpp"

namespace gradus::optim {
namespace {

const Objective& objective_of(const TensorStep& step) {
  throw_unless(step.objective != nullptr,
               "a rule that asks about the loss needs `needs_closure` among its traits");
  return *step.objective;
}

// A rule that sees matrices has its own shapes.
std::vector<Tensor> shaped_like(std::span<const Tensor> parameters, const Value& value) {
  std::vector<Tensor> parts = value.parts();
  throw_unless(std::ranges::equal(parts, parameters, {}, &Tensor::numel, &Tensor::numel),
               "a rule can ask about the loss only with a value that is shaped like x");
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i] = parts[i].reshape(parameters[i].shape());
  }
  return parts;
}

}  // namespace

Value TensorStep::loss() const {
  return sheet.variable("loss", objective_of(*this).loss().item());
}

Value TensorStep::loss_at(const Value& x) const {
  const std::vector<Tensor> some(parameters.begin(), parameters.end());
  return Value(objective_of(*this).loss_at(some, shaped_like(some, x)))
      .as_result_of("loss_at", {x});
}

Value TensorStep::hessian_times(const Value& v) const {
  const std::vector<Tensor> some(parameters.begin(), parameters.end());
  std::vector<Tensor> products = objective_of(*this).hessian_times(some, shaped_like(some, v));
  if (products.size() == 1) {
    products[0] = products[0].reshape(v.shape());
  }
  return Value(products).as_result_of("hessian_times", {v});
}

Value TensorStep::random_signs() const {
  const RandomStream stream = RandomStream().branch(number);
  std::vector<Tensor> signs;
  Index drawn = 0;
  for (const Tensor& parameter : parameters) {
    const Array part = Array::empty(parameter.shape(), parameter.dtype());
    with_float_type(part.dtype(), [&]<class T>(T) {
      std::generate_n(part.data<T>(), part.numel(),
                      [&] { return static_cast<T>(stream.bits(drawn++) & 1U) * 2 - 1; });
    });
    signs.emplace_back(part);
  }
  return Value(signs).as_result_of("random_signs", {t});
}

}  // namespace gradus::optim
