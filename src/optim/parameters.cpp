#include "gradus/optim/parameters.hpp"

#include <cmath>
#include <limits>
#include <set>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/join.hpp"
#include "gradus/ops/math.hpp"
#include "gradus/optim/hessian_product.hpp"
#include "gradus/runtime/memory.hpp"
#include "optim/sum_of_squares.hpp"

namespace gradus::optim {
namespace {

pool::Vector<Tensor> distinct(const std::vector<Tensor>& parameters) {
  std::set<const Array*, std::less<>, pool::Allocator<const Array*>> seen;
  pool::Vector<Tensor> found;
  for (const Tensor& parameter : parameters) {
    if (seen.insert(&parameter.array()).second) {
      found.push_back(parameter);
    }
  }
  return found;
}

pool::Vector<Tensor> gradients_to_clip(const std::vector<Tensor>& parameters) {
  pool::Vector<Tensor> gradients;
  if (HessianProduct::is_under_way()) {
    return gradients;  // they are not gradients, and a clipped product would be a wrong one
  }
  for (const Tensor& parameter : distinct(parameters)) {
    if (parameter.grad().defined()) {
      gradients.push_back(parameter.grad());
    }
  }
  return gradients;
}

double joint_norm(const pool::Vector<Tensor>& gradients) {
  double squares = 0;
  for (const Tensor& gradient : gradients) {
    squares += sum_of_squares(gradient);
  }
  if (!std::isinf(squares)) {
    return std::sqrt(squares);
  }
  constexpr double unit = 0x1p600;  // in these, no finite double's square overflows
  squares = 0;
  for (const Tensor& gradient : gradients) {
    squares += sum_of_squares(gradient.to(DType::f64) / unit);
  }
  return unit * std::sqrt(squares);
}

}  // namespace

double clip_grad_norm(const std::vector<Tensor>& parameters, double max_norm) {
  throw_unless(max_norm > 0, "clip_grad_norm: the norm must be positive, but it is ", max_norm);
  constexpr double margin = 1e-6;  // as in PyTorch
  const pool::Vector<Tensor> gradients = gradients_to_clip(parameters);
  const double norm = joint_norm(gradients);
  if (std::isfinite(norm) && norm + margin > max_norm) {
    const double factor = max_norm / (norm + margin);
    for (const Tensor& gradient : gradients) {
      if (factor >= std::numeric_limits<float>::min()) {
        gradient *= factor;
      } else {  // as an f32, the factor would be 0
        gradient.copy_(gradient.to(DType::f64) * factor);
      }
    }
  }
  return norm;
}

void clip_grad_value(const std::vector<Tensor>& parameters, double limit) {
  throw_unless(limit > 0, "clip_grad_value: the limit must be positive, but it is ", limit);
  for (const Tensor& gradient : gradients_to_clip(parameters)) {
    gradient.clamp_(-limit, limit);
  }
}

void project_onto_box(const std::vector<Tensor>& parameters, double low, double high) {
  throw_unless(low <= high, "project_onto_box: low cannot exceed high, but they are ", low, " and ",
               high);
  const NoGrad no_grad;
  for (const Tensor& parameter : parameters) {
    parameter.clamp_(low, high);
  }
}

Tensor parameters_to_vector(const std::vector<Tensor>& parameters) {
  std::vector<Tensor> parts;
  for (const Tensor& parameter : distinct(parameters)) {
    parts.push_back(parameter.detach().flatten());
  }
  return cat(parts);
}

Tensor gradients_to_vector(const std::vector<Tensor>& parameters) {
  std::vector<Tensor> parts;
  for (const Tensor& parameter : distinct(parameters)) {
    parts.push_back(
        (parameter.grad().defined() ? parameter.grad() : zeros_like(parameter)).flatten());
  }
  return cat(parts);
}

void vector_to_parameters(const Tensor& vector, const std::vector<Tensor>& parameters) {
  const NoGrad no_grad;
  const pool::Vector<Tensor> targets = distinct(parameters);
  Index total = 0;
  for (const Tensor& parameter : targets) {
    total += parameter.numel();
  }
  throw_unless(vector.shape() == Shape{total}, "vector_to_parameters: the parameters have ", total,
               " elements, but the vector's shape is ", vector.shape());
  Index start = 0;
  for (const Tensor& parameter : targets) {
    parameter.copy_(vector.slice(0, start, start + parameter.numel()).reshape(parameter.shape()));
    start += parameter.numel();
  }
}

}  // namespace gradus::optim
