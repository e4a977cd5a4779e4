#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// NAdam (Dozat, 2016), with PyTorch's warm-up of the momentum mu.
template <class Scalar>
struct NAdamRule {
  static constexpr auto name = "nadam";
  static constexpr auto summary = "Adam with Nesterov's look-ahead";
  static constexpr auto slots = slot_names("m", "v");

  Scalar lr = 0.002;
  Scalar beta1 = 0.9;
  Scalar beta2 = 0.999;
  Scalar eps = 1e-8;
  Scalar weight_decay = 0;
  Scalar momentum_decay = 0.004;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, range::below_one, "decay of the mean gradient m");
    option("beta2", beta2, range::below_one, "decay of the mean square v");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
    option("momentum_decay", momentum_decay, range::non_negative, "how fast mu rises to beta1");
  }

  /// mu at step 1 times mu at step 2, and so on to step t. It stops once 1 - product is 1.
  double mu_product(double t) const {
    const double fade_per_step = std::pow(0.96, momentum_decay.value);
    double fade = 1;
    double product = 1;
    for (Index i = 1; i <= static_cast<Index>(t) && product > 1e-17; ++i) {
      fade *= fade_per_step;
      product *= beta1.value * (1 - 0.5 * fade);
    }
    return product;
  }

  auto update(Step<Scalar> step) const {
    const Scalar mu = named("mu", beta1 * (1 - 0.5 * pow(0.96, step.t * momentum_decay)));
    const Scalar mu_next =
        named("mu_next", beta1 * (1 - 0.5 * pow(0.96, (step.t + 1) * momentum_decay)));
    const Scalar product = mu_product(step.t.value);
    const Scalar of_g = named("of_g", (1 - mu) / (1 - product));
    const Scalar of_m = named("of_m", mu_next / (1 - product * mu_next));
    const Scalar c2 = named("c2", 1 - pow(beta2, step.t));
    return [=, *this](auto& x, auto g, auto& m, auto& v) {
      add_l2_penalty(g, x, weight_decay);
      m = beta1 * m + (1 - beta1) * g;
      v = beta2 * v + (1 - beta2) * g * g;
      const auto m_hat = named("m_hat", of_m * m + of_g * g);
      x = x - lr * m_hat / (sqrt(v / c2) + eps);
    };
  }
};

using NAdam = RuleOptimizer<NAdamRule>;
extern template std::unique_ptr<Rule> compile_rule<NAdamRule>(const NAdam::Options&);

}  // namespace gradus::optim
