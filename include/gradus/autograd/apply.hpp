#pragma once

#include <initializer_list>

#include "gradus/autograd/op.hpp"
#include "gradus/runtime/memory.hpp"

// How a struct that follows op.hpp becomes an `Op`, and is run.
namespace gradus {

/// Whether an op on these inputs has to record its history.
bool needs_recording(std::span<const Tensor> inputs);

namespace detail {

// Becomes whichever of the two `forward` asks for.
struct TensorOrArray {
  operator const Tensor&() const { return tensor; }
  operator const Array&() const { return tensor.defined() ? tensor.array() : no_array(); }

  static const Array& no_array();

  const Tensor& tensor;
};

void check_input_count(const char* op, std::size_t taken, std::size_t given);

// Hands over one input after another, until `forward` has enough.
template <class Definition, class... Taken>
auto call_forward(Definition& op, std::span<const Tensor> inputs, Taken... taken) {
  constexpr std::size_t count = sizeof...(Taken);
  if constexpr (requires { op.forward(inputs); }) {
    return op.forward(inputs);
  } else if constexpr (requires { op.forward(taken...); }) {
    check_input_count(op.name, count, inputs.size());
    return op.forward(taken...);
  } else {
    static_assert(count < 16, "an op needs a forward that takes Tensors or Arrays");
    static const Tensor missing;
    return call_forward(op, inputs, taken...,
                        TensorOrArray{count < inputs.size() ? inputs[count] : missing});
  }
}

template <class Definition>
using ResultOf = decltype(call_forward(std::declval<Definition&>(), {}));

// One that is not const counts too, and then fails to compile.
template <class Definition>
concept HasDerivative = requires(Definition op, Backward& pass) {
  op.derivative(pass);
};

template <class Definition>
concept HasFusedDerivative = requires(Definition op, Backward& pass) {
  op.fused_derivative(pass);
};

// Calls a derivative of either form.
template <class Derivative>
void differentiate(Backward& pass, const Derivative& derivative) {
  if constexpr (std::is_void_v<decltype(derivative())>) {
    derivative();
  } else {
    pass.add(0, derivative());
  }
}

[[noreturn]] void refuse_to_differentiate(const char* op, bool has_first_derivative);

template <class Definition>
constexpr Keep keeps_of(const Definition& op) {
  if constexpr (requires { op.keeps; }) {
    return op.keeps;
  } else {
    return Keep::all;
  }
}

template <class Definition>
constexpr bool is_view(const Definition& op) {
  if constexpr (requires { op.is_view; }) {
    return op.is_view;
  } else {
    return false;
  }
}

template <class Definition>
struct OpOf final : Op {
  using Result = ResultOf<Definition>;
  static constexpr bool is_primitive = std::is_convertible_v<Result, Outputs>;
  static constexpr bool has_plain = HasDerivative<Definition>;
  static constexpr bool has_fused = HasFusedDerivative<Definition>;

  explicit OpOf(Definition&& op)
      : Op(op.name, keeps_of(op), is_primitive && detail::is_view(op)), definition(std::move(op)) {}

  Outputs forward(std::span<const Tensor> inputs) override {
    if constexpr (is_primitive) {
      return call_forward(definition, inputs);
    } else if constexpr (std::is_same_v<Result, Tensor>) {
      const NoGrad no_grad;
      return call_forward(definition, inputs).array();
    } else {
      const NoGrad no_grad;
      std::vector<Array> arrays;
      for (const Tensor& output : call_forward(definition, inputs)) {
        arrays.push_back(output.array());
      }
      return arrays;
    }
  }

  void backward(Backward& pass) const override {
    if constexpr (has_fused) {
      if (!is_grad_enabled()) {
        return differentiate(pass, [&] { return definition.fused_derivative(pass); });
      }
    }
    if constexpr (has_plain) {
      differentiate(pass, [&] { return definition.derivative(pass); });
    } else {
      refuse_to_differentiate(name, has_fused);
    }
  }

  std::shared_ptr<Op> copy_if_primitive() const override {
    if constexpr (is_primitive) {
      return pool::make_shared<OpOf>(*this);
    } else {
      return nullptr;
    }
  }

  Definition definition;
};

Tensor apply_for_one(std::shared_ptr<Op> op, std::span<const Tensor> inputs);
std::vector<Tensor> apply_for_several(std::shared_ptr<Op> op, std::span<const Tensor> inputs);

}  // namespace detail

template <class Definition>
const Definition* Op::as() const {
  const auto* typed = dynamic_cast<const detail::OpOf<Definition>*>(this);
  return typed == nullptr ? nullptr : &typed->definition;
}

/// The struct as an `Op`.
template <class Definition>
std::shared_ptr<Op> make_op(Definition op) {
  return pool::make_shared<detail::OpOf<Definition>>(std::move(op));
}

/// Runs an op on its inputs, of which some may be undefined, and gives the result a history if it
/// needs one. That is a `Tensor`, or a vector of them.
template <class Definition>
auto apply_op(Definition op, std::span<const Tensor> inputs) {
  if constexpr (std::is_convertible_v<detail::ResultOf<Definition>, Tensor>) {
    return detail::apply_for_one(make_op(std::move(op)), inputs);
  } else {
    return detail::apply_for_several(make_op(std::move(op)), inputs);
  }
}

template <class Definition>
auto apply_op(Definition op, std::initializer_list<Tensor> inputs) {
  return apply_op(std::move(op), std::span<const Tensor>(inputs));
}

}  // namespace gradus
