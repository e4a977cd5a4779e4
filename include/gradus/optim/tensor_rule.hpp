#pragma once

#include "gradus/optim/rule_contract.hpp"
#include "gradus/optim/worksheet.hpp"

// A rule on whole tensors is written once, as a struct whose numbers and tensors are `Value`s:
//
//   name, summary, slots, fields, declare, check    as in rule_contract.hpp
//   update(step, x, g, slots...)                    the lines of one step
//
// A slot starts as the number 0, and holds what is assigned to it: a number, or a tensor.
// The struct may also have `traits`, to see matrices or all parameters at once, and
// `average(x, slots...)`, for the weights to score. rules/lamb.hpp is a good one to start from.
namespace gradus::optim {

class Objective;

/// Where training is, and what a rule may ask about the loss.
struct TensorStep {
  Value t;       ///< this parameter's updates, from 1
  Index number;  ///< the same, to count with
  DType dtype;
  bool is_matrix;  ///< x has two axes or more
  bool is_hidden;  ///< and it is not a model's embedding, first convolution or last layer

  // These need `needs_closure` among the rule's traits.
  Value loss() const;
  Value loss_at(const Value& x) const;
  Value hessian_times(const Value& v) const;

  /// +1 or -1 for each element. They depend on `number` alone.
  Value random_signs() const;

  const Worksheet& sheet;
  std::span<const Tensor> parameters;
  const Objective* objective;
};

/// Such a rule with its options, whatever its type.
class TensorRule {
 public:
  virtual ~TensorRule() = default;

  virtual std::unique_ptr<TensorRule> clone() const = 0;
  virtual OptionTable options() = 0;
  virtual void validate() = 0;
  virtual Traits traits() const = 0;
  virtual std::span<const char* const> slots() const = 0;

  virtual void update(double lr, const TensorStep& step, Value& x, Value& g,
                      std::span<Value> slots) const = 0;

  /// Whether a slot starts as zeros that are shaped like x, and not as the number 0.
  virtual bool starts_as_tensor(std::size_t /*slot*/) const { return false; }

  virtual bool has_average() const { return false; }
  virtual Value average(const Value& x, std::span<Value> /*slots*/) const { return x; }
};

namespace detail {

// Gives each option its name in an explanation.
struct OptionBinder {
  void operator()(std::string_view name, Value& field, auto&&... /*rest*/) const {
    sheet.bind(name, field);
  }
  void operator()(std::string_view /*name*/, auto& /*plain*/, auto&&... /*rest*/) const {}

  const Worksheet& sheet;
};

}  // namespace detail

template <class Definition>
class CompiledTensorRule final : public TensorRule {
 public:
  explicit CompiledTensorRule(Definition options) : options_(std::move(options)) {}

  std::unique_ptr<TensorRule> clone() const override {
    return std::make_unique<CompiledTensorRule>(options_);
  }

  OptionTable options() override { return {Definition::name, options_}; }

  void validate() override {
    options().validate();
    if constexpr (requires { options_.check(); }) {
      options_.check();
    }
  }

  Traits traits() const override {
    if constexpr (requires { Definition::traits; }) {
      return Definition::traits;
    }
    return {};
  }

  std::span<const char* const> slots() const override { return Definition::slots; }

  void update(double lr, const TensorStep& step, Value& x, Value& g,
              std::span<Value> slots) const override {
    Definition rule = options_;
    rule.lr = lr;
    detail::raise_guards(rule, step.dtype);
    detail::OptionBinder binder{step.sheet};
    rule.declare(binder);
    with_each(slots, [&](auto&... slot) { rule.update(step, x, g, slot...); });
  }

  bool has_average() const override { return averages; }

  Value average(const Value& x, std::span<Value> slots) const override {
    if constexpr (averages) {
      return with_each(slots, [&](const auto&... slot) { return options_.average(x, slot...); });
    }
    return x;
  }

 private:
  static constexpr bool averages = requires { &Definition::average; };

  static auto with_each([[maybe_unused]] std::span<Value> slots, const auto& call) {
    return [&]<std::size_t... Slot>(std::index_sequence<Slot...>) {
      return call(slots[Slot]...);
    }
    (std::make_index_sequence<Definition::slots.size()>());
  }

  Definition options_;
};

}  // namespace gradus::optim
