#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// Stochastic gradient descent (Robbins and Monro, 1951), with PyTorch's form of momentum.
template <class Scalar>
struct SgdRule {
  static constexpr auto name = "sgd";
  static constexpr auto summary = "gradient descent, with optional momentum";
  static constexpr auto slots = slot_names("b");

  Scalar lr = 0.01;
  Scalar momentum = 0;
  Scalar dampening = 0;
  Scalar weight_decay = 0;
  bool nesterov = false;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("momentum", momentum, range::below_one, "decay of the velocity b");
    option("dampening", dampening, range::zero_to_one, "share of g kept out of the velocity");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
    option("nesterov", nesterov, "look ahead along the velocity");
  }

  void check() const {
    throw_unless(!nesterov || (momentum > 0 && dampening == 0),
                 "sgd: nesterov needs a momentum above 0, and no dampening");
  }

  bool uses_last_slot() const { return momentum != 0; }

  auto update(Step<Scalar> step) const {
    const bool first = step.t == 1;
    return [=, *this](auto& x, auto g, auto& b) {
      add_l2_penalty(g, x, weight_decay);
      if (momentum != 0) {
        b = first ? g : momentum * b + (1 - dampening) * g;
        g = nesterov ? g + momentum * b : b;
      }
      x = x - lr * g;
    };
  }
};

using Sgd = RuleOptimizer<SgdRule>;
extern template std::unique_ptr<Rule> compile_rule<SgdRule>(const Sgd::Options&);

}  // namespace gradus::optim
