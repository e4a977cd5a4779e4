#pragma once

#include <initializer_list>
#include <span>

#include "gradus/autograd/tensor.hpp"
#include "gradus/runtime/memory.hpp"

namespace gradus {

struct Waiting;

/// Where a backward function puts the gradients of its op's inputs, numbered as they were listed.
class InputGradients {
 public:
  InputGradients(const Node& node, Waiting& waiting) : node_(node), waiting_(waiting) {}

  bool needs(std::size_t input) const;

  /// Adds to an input's gradient, summing over any axes that the input was broadcast along.
  /// It does nothing if the input needs none.
  void add(std::size_t input, const Tensor& gradient);

 private:
  const Node& node_;
  Waiting& waiting_;
};

namespace detail {

struct Backward {
  virtual ~Backward() = default;
  virtual void operator()(const Tensor& gradient, InputGradients& inputs) const = 0;
};

template <class Function>
struct BackwardFunction final : Backward {
  explicit BackwardFunction(Function&& moved) : function(std::move(moved)) {}

  void operator()(const Tensor& gradient, InputGradients& inputs) const override {
    if constexpr (std::is_invocable_v<const Function&, const Tensor&, InputGradients&>) {
      function(gradient, inputs);
    } else {
      inputs.add(0, function(gradient));
    }
  }

  Function function;
};

Tensor attach(const char* op, const Array& result, std::span<const Tensor> inputs,
              std::shared_ptr<Backward> backward);

}  // namespace detail

/// Whether an op on these inputs has to record its history.
bool needs_recording(std::span<const Tensor> inputs);

/// Gives `result` a history: it came from `inputs` (some may be undefined) through `op`.
/// `backward` gets the result's gradient, runs under `NoGrad`, and has one of two forms:
///
///     [x](const Tensor& dy) { return dy * cos(x); }       // the gradient of the first input
///     [a, b](const Tensor& dy, InputGradients& inputs) { inputs.add(0, dy * b); ... }
///
/// It captures what it needs by value. If an input or the result is edited before it runs, the
/// backward pass stops with an error.
template <class Function>
Tensor record_op(const char* op, const Tensor& result, std::span<const Tensor> inputs,
                 Function backward) {
  if (!needs_recording(inputs) || !is_floating(result.dtype())) {
    return result.requires_grad() ? result.detach() : result;
  }
  return detail::attach(op, result.array(), inputs,
                        pool::make_shared<detail::BackwardFunction<Function>>(std::move(backward)));
}

template <class Function>
Tensor record_op(const char* op, const Tensor& result, std::initializer_list<Tensor> inputs,
                 Function backward) {
  return record_op(op, result, std::span<const Tensor>(inputs), std::move(backward));
}

}  // namespace gradus
