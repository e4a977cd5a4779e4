#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// RAdam (Liu et al., 2020). Until v rests on enough gradients (rho > 5, as in PyTorch), it is
/// plain momentum; after that, r scales Adam's step down by its uncertainty.
template <class Scalar>
struct RAdamRule {
  static constexpr auto name = "radam";
  static constexpr auto summary = "Adam with a built-in warm-up";
  static constexpr auto slots = slot_names("m", "v");

  Scalar lr = 0.001;
  Scalar beta1 = 0.9;
  Scalar beta2 = 0.999;
  Scalar eps = 1e-8;
  Scalar weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, range::below_one, "decay of the mean gradient m");
    option("beta2", beta2, range::below_one, "decay of the mean square v");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
  }

  auto update(Step<Scalar> step) const {
    const Scalar c1 = named("c1", 1 - pow(beta1, step.t));
    const Scalar c2 = named("c2", 1 - pow(beta2, step.t));
    const Scalar rho_max = named("rho_max", 2 / (1 - beta2) - 1);
    const Scalar rho = named("rho", rho_max - 2 * step.t * pow(beta2, step.t) / c2);
    const bool adaptive = rho > 5;
    const Scalar r = adaptive ? named("r", sqrt((rho - 4) * (rho - 2) * rho_max /
                                                ((rho_max - 4) * (rho_max - 2) * rho)))
                              : Scalar(0);
    const Scalar rate = adaptive ? named("rate", lr * r * sqrt(c2)) : lr;
    return [=, *this](auto& x, auto g, auto& m, auto& v) {
      add_l2_penalty(g, x, weight_decay);
      m = beta1 * m + (1 - beta1) * g;
      v = beta2 * v + (1 - beta2) * g * g;
      const auto m_hat = named("m_hat", m / c1);
      x = x - (adaptive ? rate * m_hat / (sqrt(v) + eps) : rate * m_hat);
    };
  }
};

using RAdam = RuleOptimizer<RAdamRule>;
extern template std::unique_ptr<Rule> compile_rule<RAdamRule>(const RAdam::Options&);

}  // namespace gradus::optim
