#pragma once

#include "gradus/optim/elementwise.hpp"
#include "gradus/optim/rules/lp_schedule.hpp"

namespace gradus::optim {

/// LPSGDM (Xu and Yang, 2026): LPSGD on the mean gradient, with no bias correction.
template <class Scalar>
struct LpsgdmRule {
  static constexpr auto name = "lpsgdm";
  static constexpr auto summary = "LPSGD with momentum and decoupled weight decay";
  static constexpr auto slots = slot_names("m");

  Scalar lr = 0.003;
  Scalar p_max = 6;
  Scalar beta = 0.9;
  Scalar weight_decay = 0.01;
  Scalar eps = 1e-8;
  Index epochs = 0;
  Index steps_per_epoch = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("p_max", p_max, lp_norms, "the norm p in the first epoch");
    option("beta", beta, range::below_one, "decay of the mean gradient m");
    option("weight_decay", weight_decay, range::non_negative, "decoupled weight decay");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("epochs", epochs, range::from_one, "the run's length");
    option("steps_per_epoch", steps_per_epoch, range::from_one, "an epoch's length");
  }

  /// For the instruments.
  Scalar p(Index count) const { return lp_norm_at(p_max, epochs, steps_per_epoch, count); }

  auto update(Step<Scalar> step) const {
    const Scalar rho = lp_exponent(p_max, epochs, steps_per_epoch, step.count);
    return [=, *this](auto& x, auto g, auto& m) {
      m = beta * m + (1 - beta) * g;
      decay_weight(x, lr, weight_decay);
      x = x - lr * m / pow(abs(m) + eps, rho);
    };
  }
};

using Lpsgdm = RuleOptimizer<LpsgdmRule>;
extern template std::unique_ptr<Rule> compile_rule<LpsgdmRule>(const Lpsgdm::Options&);

}  // namespace gradus::optim
