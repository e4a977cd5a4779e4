#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// SC-RMSProp (Mukkamala and Hein, 2017). With gamma = 1 it is SC-Adagrad.
template <class Scalar>
struct ScRmsPropRule {
  static constexpr auto name = "sc-rmsprop";
  static constexpr auto summary = "the RMSProp variant for strongly convex problems";
  static constexpr auto slots = slot_names("v");

  Scalar lr = 0.01;
  Scalar gamma = 0.9;
  Scalar xi1 = 0.1;
  Scalar xi2 = 0.1;
  Scalar weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("gamma", gamma, range::up_to_one, "weight of the newest gradient, times t");
    option("xi1", xi1, range::non_negative, "how fast the damping fades as v grows");
    option("xi2", xi2, Guard{range::positive}, "the damping at the start");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
  }

  auto update(Step<Scalar> step) const {
    const Scalar b = named("b", 1 - gamma / step.t);
    const Scalar t = step.t;
    return [=, *this](auto& x, auto g, auto& v) {
      add_l2_penalty(g, x, weight_decay);
      v = b * v + (1 - b) * g * g;
      const auto delta = named("delta", xi2 * exp(-xi1 * t * v));
      x = x - lr * g / (t * v + delta);
    };
  }
};

using ScRmsProp = RuleOptimizer<ScRmsPropRule>;
extern template std::unique_ptr<Rule> compile_rule<ScRmsPropRule>(const ScRmsProp::Options&);

}  // namespace gradus::optim
