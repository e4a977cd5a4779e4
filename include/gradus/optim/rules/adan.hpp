#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// Adan (Xie et al., 2022): Nesterov's look ahead, estimated from the change d of the gradient.
/// Departures, as in the authors' code: each beta is a decay, and the means' bias is corrected.
template <class Scalar>
struct AdanRule {
  static constexpr auto name = "adan";
  static constexpr auto summary = "Adam that looks ahead along the change of the gradient";
  static constexpr auto slots = slot_names("m", "v", "n", "g_last");

  Scalar lr = 0.003;
  Scalar beta1 = 0.98;
  Scalar beta2 = 0.92;
  Scalar beta3 = 0.99;
  Scalar eps = 1e-8;
  Scalar weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, range::below_one, "decay of the mean gradient m");
    option("beta2", beta2, range::below_one, "decay of the mean change v");
    option("beta3", beta3, range::below_one, "decay of the mean square n");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "decoupled weight decay");
  }

  auto update(Step<Scalar> step) const {
    const bool first = step.t == 1;
    const Scalar c1 = named("c1", 1 - pow(beta1, step.t));
    const Scalar c2 = named("c2", 1 - pow(beta2, step.t));
    const Scalar c3 = named("c3", 1 - pow(beta3, step.t));
    return [=, *this](auto& x, auto g, auto& m, auto& v, auto& n, auto& g_last) {
      if (first) {
        g_last = g;
      }
      const auto d = named("d", g - g_last);
      const auto ahead = named("ahead", g + beta2 * d);
      m = beta1 * m + (1 - beta1) * g;
      v = beta2 * v + (1 - beta2) * d;
      n = beta3 * n + (1 - beta3) * ahead * ahead;
      g_last = g;
      const auto u = named("u", (m / c1 + beta2 / c2 * v) / (sqrt(n / c3) + eps));
      x = (x - lr * u) / (1 + lr * weight_decay);
    };
  }
};

using Adan = RuleOptimizer<AdanRule>;
extern template std::unique_ptr<Rule> compile_rule<AdanRule>(const Adan::Options&);

}  // namespace gradus::optim
