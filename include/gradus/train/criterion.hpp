#pragma once

#include <concepts>
#include <functional>
#include <memory>

#include "gradus/train/batch.hpp"

namespace gradus {

/// The mean loss of a batch: over its samples, or with the class weights of `cross_entropy` or
/// `nll_loss`. It may be called more than once a batch, and with made-up outputs.
using LossFunction = std::function<Tensor(const Tensor& output, const Tensor& target)>;

/// A loss or a metric: a function that returns a tensor or a number, in either of two forms.
///
///     (const Tensor& output, const Tensor& target)
///     (const std::vector<Tensor>& outputs, const std::vector<Tensor>& targets)
///
/// A lambda whose parameters are `auto` is of the first.
class Criterion {
 public:
  template <class Function>
  requires(!std::same_as<Function, Criterion> &&
           (std::invocable<Function&, const Tensor&, const Tensor&> ||
            std::invocable<Function&, const TensorList&, const TensorList&>))
      Criterion(Function function) {
    auto as_tensor = [function = std::move(function)](const auto& y, const auto& t) mutable {
      return Operand(function(y, t)).tensor();
    };
    // A function of `TensorList`s would take single tensors too, but only it takes braces.
    constexpr bool takes_braces = requires(const Tensor& x) {
      function({x, x}, {x, x});
    };
    if constexpr (takes_braces || !std::invocable<Function&, const Tensor&, const Tensor&>) {
      keep({.of_lists = std::move(as_tensor)});
    } else {
      keep({.of_pair = std::move(as_tensor)});
    }
  }

  bool takes_lists() const { return forms_->of_lists != nullptr; }

  /// A function of the first form is given each output with its target, and the results are added.
  Tensor operator()(const TensorList& outputs, const TensorList& targets) const;

 private:
  struct Forms {
    LossFunction of_pair = {};
    std::function<Tensor(const TensorList&, const TensorList&)> of_lists = {};
  };

  void keep(Forms&& forms);

  std::shared_ptr<const Forms> forms_;  // so that a copy takes no memory
};

/// For values, the mean squared error. For labels, the cross-entropy of [batch, classes, ...], or
/// of [batch, time, classes]. An output that fits its labels in both ways is an error.
Tensor default_loss(const Tensor& output, const Tensor& target);

/// The cross-entropy of logits [batch, time, classes], with labels [batch, time].
Tensor sequence_loss(const Tensor& logits, const Tensor& labels);

}  // namespace gradus
