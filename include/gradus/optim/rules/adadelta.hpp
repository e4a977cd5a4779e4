#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// Adadelta (Zeiler, 2012). The mean square u of past steps gives a step the parameter's units.
template <class Scalar>
struct AdadeltaRule {
  static constexpr auto name = "adadelta";
  static constexpr auto summary = "RMSProp scaled by the size of its own recent steps";
  static constexpr auto slots = slot_names("v", "u");

  Scalar lr = 1;
  Scalar rho = 0.9;
  Scalar eps = 1e-6;
  Scalar weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("rho", rho, range::below_one, "decay of both mean squares");
    option("eps", eps, Guard{range::positive}, "sets the size of the first steps");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
  }

  auto update(Step<Scalar> /*step*/) const {
    return [*this](auto& x, auto g, auto& v, auto& u) {
      add_l2_penalty(g, x, weight_decay);
      v = rho * v + (1 - rho) * g * g;
      const auto d = named("d", sqrt(u + eps) / sqrt(v + eps) * g);
      u = rho * u + (1 - rho) * d * d;
      x = x - lr * d;
    };
  }
};

using Adadelta = RuleOptimizer<AdadeltaRule>;
extern template std::unique_ptr<Rule> compile_rule<AdadeltaRule>(const Adadelta::Options&);

}  // namespace gradus::optim
