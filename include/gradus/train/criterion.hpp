#pragma once

#include <concepts>
#include <functional>
#include <memory>

#include "gradus/train/batch.hpp"

namespace gradus {

/// The mean loss of a batch: over its samples, or with the class weights of `cross_entropy` or
/// `nll_loss`. It may be called more than once a batch, and with made-up outputs.
using LossFunction = std::function<Tensor(const Tensor& output, const Tensor& target)>;

class Criterion;

namespace detail {

template <class Function, class Argument>
concept Takes = std::invocable<Function&, const Argument&, const Argument&>;

// A function of `TensorList`s takes single tensors too, so this is what tells it apart.
template <class Function>
concept TakesBraces = requires(Function function, const Tensor& x) {
  function({x, x}, {x, x});
};

template <class Function>
concept CriterionFunction =
    !std::same_as<Function, Criterion> && (Takes<Function, Tensor> || Takes<Function, TensorList>);

}  // namespace detail

/// A loss or a metric: a function that returns a tensor or a number, in either of two forms.
///
///     (const Tensor& output, const Tensor& target)
///     (const std::vector<Tensor>& outputs, const std::vector<Tensor>& targets)
///
/// A lambda whose parameters are `auto` is of the first.
class Criterion {
 public:
  template <detail::CriterionFunction Function>
  Criterion(Function function) {
    auto as_tensor = [function = std::move(function)](const auto& y, const auto& t) mutable {
      return Operand(function(y, t)).tensor();
    };
    if constexpr (detail::Takes<Function, Tensor> && !detail::TakesBraces<Function>) {
      keep({.of_pair = std::move(as_tensor)});
    } else {
      keep({.of_lists = std::move(as_tensor)});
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
