#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// AdEMAMix (Pagliardini et al., 2024): AdamW, with a second mean that remembers far longer.
/// Departure: alpha and beta3 are constant, where the paper raises them over the run.
template <class Scalar>
struct AdEMAMixRule {
  static constexpr auto name = "ademamix";
  static constexpr auto summary = "AdamW with a second, very slow mean gradient";
  static constexpr auto slots = slot_names("m", "m_slow", "v");

  Scalar lr = 0.001;
  Scalar beta1 = 0.9;
  Scalar beta2 = 0.999;
  Scalar beta3 = 0.9999;
  Scalar alpha = 5;
  Scalar eps = 1e-8;
  Scalar weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, range::below_one, "decay of the mean gradient m");
    option("beta2", beta2, range::below_one, "decay of the mean square v");
    option("beta3", beta3, range::below_one, "decay of the slow mean");
    option("alpha", alpha, range::non_negative, "weight of the slow mean");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "decoupled weight decay");
  }

  auto update(Step<Scalar> step) const {
    const Scalar c1 = named("c1", 1 - pow(beta1, step.t));
    const Scalar c2 = named("c2", 1 - pow(beta2, step.t));
    return [=, *this](auto& x, auto g, auto& m, auto& m_slow, auto& v) {
      decay_weight(x, lr, weight_decay);
      m = beta1 * m + (1 - beta1) * g;
      m_slow = beta3 * m_slow + (1 - beta3) * g;
      v = beta2 * v + (1 - beta2) * g * g;
      x = x - lr * (m / c1 + alpha * m_slow) / (sqrt(v / c2) + eps);
    };
  }
};

using AdEMAMix = RuleOptimizer<AdEMAMixRule>;
extern template std::unique_ptr<Rule> compile_rule<AdEMAMixRule>(const AdEMAMix::Options&);

}  // namespace gradus::optim
