#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// SC-Adagrad (Mukkamala and Hein, 2017). With no square root, the steps shrink like 1 / t, which
/// gives logarithmic regret on strongly convex problems.
template <class Scalar>
struct ScAdagradRule {
  static constexpr auto name = "sc-adagrad";
  static constexpr auto summary = "Adagrad for strongly convex problems: no square root";
  static constexpr auto slots = slot_names("v");

  Scalar lr = 0.01;
  Scalar xi1 = 0.1;
  Scalar xi2 = 0.1;
  Scalar weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("xi1", xi1, range::non_negative, "how fast the damping fades as v grows");
    option("xi2", xi2, Guard{range::positive}, "the damping at the start");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
  }

  auto update(Step<Scalar> /*step*/) const {
    return [*this](auto& x, auto g, auto& v) {
      add_l2_penalty(g, x, weight_decay);
      v = v + g * g;
      const auto delta = named("delta", xi2 * exp(-xi1 * v));
      x = x - lr * g / (v + delta);
    };
  }
};

using ScAdagrad = RuleOptimizer<ScAdagradRule>;
extern template std::unique_ptr<Rule> compile_rule<ScAdagradRule>(const ScAdagrad::Options&);

}  // namespace gradus::optim
