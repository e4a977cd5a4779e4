#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// RMSProp whose memory lengthens with t, which gives it a regret bound (Mukkamala and Hein, 2017).
/// With gamma = 1 it is Adagrad.
template <class Scalar>
struct RmsPropVariantRule {
  static constexpr auto name = "rmsprop-variant";
  static constexpr auto summary = "RMSProp with a lengthening memory and a 1/sqrt(t) rate";
  static constexpr auto slots = slot_names("v");

  Scalar lr = 0.01;
  Scalar gamma = 0.9;
  Scalar delta = 1e-8;
  Scalar weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("gamma", gamma, range::up_to_one, "weight of the newest gradient, times t");
    option("delta", delta, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
  }

  auto update(Step<Scalar> step) const {
    const Scalar b = named("b", 1 - gamma / step.t);
    const Scalar t = step.t;
    return [=, *this](auto& x, auto g, auto& v) {
      add_l2_penalty(g, x, weight_decay);
      v = b * v + (1 - b) * g * g;
      x = x - lr * g / (sqrt(t * v) + delta);
    };
  }
};

using RmsPropVariant = RuleOptimizer<RmsPropVariantRule>;
extern template std::unique_ptr<Rule> compile_rule<RmsPropVariantRule>(
    const RmsPropVariant::Options&);

}  // namespace gradus::optim
