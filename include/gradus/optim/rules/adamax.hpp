#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// AdaMax (Kingma and Ba, 2015), with eps placed as in PyTorch.
template <class Scalar>
struct AdamaxRule {
  static constexpr auto name = "adamax";
  static constexpr auto summary = "Adam with a decaying maximum in place of the root mean square";
  static constexpr auto slots = slot_names("m", "u");

  Scalar lr = 0.002;
  Scalar beta1 = 0.9;
  Scalar beta2 = 0.999;
  Scalar eps = 1e-8;
  Scalar weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, range::below_one, "decay of the mean gradient m");
    option("beta2", beta2, range::below_one, "decay of the maximum u");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
  }

  auto update(Step<Scalar> step) const {
    const Scalar c1 = named("c1", 1 - pow(beta1, step.t));
    return [=, *this](auto& x, auto g, auto& m, auto& u) {
      add_l2_penalty(g, x, weight_decay);
      m = beta1 * m + (1 - beta1) * g;
      u = max(beta2 * u, abs(g) + eps);
      x = x - lr / c1 * m / u;
    };
  }
};

using Adamax = RuleOptimizer<AdamaxRule>;
extern template std::unique_ptr<Rule> compile_rule<AdamaxRule>(const Adamax::Options&);

}  // namespace gradus::optim
