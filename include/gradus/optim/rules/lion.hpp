#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// Lion (Chen et al., 2023). Every element moves by exactly lr.
template <class Scalar>
struct LionRule {
  static constexpr auto name = "lion";
  static constexpr auto summary = "the sign of a blend of the gradient and its mean";
  static constexpr auto slots = slot_names("m");

  Scalar lr = 0.0001;
  Scalar beta1 = 0.9;
  Scalar beta2 = 0.99;
  Scalar weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, range::below_one, "share of m in the step's direction");
    option("beta2", beta2, range::below_one, "decay of the mean gradient m");
    option("weight_decay", weight_decay, range::non_negative, "decoupled weight decay");
  }

  auto update(Step<Scalar> /*step*/) const {
    return [*this](auto& x, auto g, auto& m) {
      decay_weight(x, lr, weight_decay);
      const auto c = named("c", beta1 * m + (1 - beta1) * g);
      x = x - lr * sign(c);
      m = beta2 * m + (1 - beta2) * g;
    };
  }
};

using Lion = RuleOptimizer<LionRule>;
extern template std::unique_ptr<Rule> compile_rule<LionRule>(const Lion::Options&);

}  // namespace gradus::optim
