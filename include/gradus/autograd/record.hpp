#pragma once

#include <utility>

#include "gradus/autograd/apply.hpp"

namespace gradus {

namespace detail {

// Nothing is known of what the function captured, so it serves for the first derivative alone.
template <class Function>
struct RecordedOp {
  static constexpr Keep keeps = Keep::nothing;

  Tensor forward(std::span<const Tensor> /*inputs*/) { return std::exchange(result, {}); }

  auto fused_derivative(Backward& pass) const {
    if constexpr (std::is_invocable_v<const Function&, const Tensor&, InputGradients&>) {
      backward(pass.dy(), static_cast<InputGradients&>(pass));
    } else {
      return backward(pass.dy());
    }
  }

  const char* name;
  Tensor result;
  Function backward;
};

}  // namespace detail

/// The short way to an op with a first derivative only. It gives `result` a history: it came from
/// `inputs` (some may be undefined) through `op`. `backward` gets the result's gradient, runs under
/// `NoGrad`, and has one of two forms:
///
///     [x](const Tensor& dy) { return dy * cos(x); }       // the gradient of the first input
///     [a, b](const Tensor& dy, InputGradients& inputs) { inputs.add(0, dy * b); ... }
///
/// It captures what it needs by value. If an input or the result is edited before it runs, the
/// backward pass stops with an error.
template <class Function>
Tensor record_op(const char* op, const Tensor& result, std::span<const Tensor> inputs,
                 Function backward) {
  return apply_op(detail::RecordedOp<Function>{op, result, std::move(backward)}, inputs);
}

template <class Function>
Tensor record_op(const char* op, const Tensor& result, std::initializer_list<Tensor> inputs,
                 Function backward) {
  return record_op(op, result, std::span<const Tensor>(inputs), std::move(backward));
}

}  // namespace gradus
