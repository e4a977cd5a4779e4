#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// Yogi (Zaheer et al., 2018): Adam, but v moves toward the new square by a step that does not
/// depend on v. Departures, as in Optax: m and v start at 1e-6, and their bias is corrected.
template <class Scalar>
struct YogiRule {
  static constexpr auto name = "yogi";
  static constexpr auto summary = "Adam, with a v that changes by sums and not by shares";
  static constexpr auto slots = slot_names("m", "v");

  Scalar lr = 0.01;
  Scalar beta1 = 0.9;
  Scalar beta2 = 0.999;
  Scalar eps = 1e-3;
  Scalar weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, range::below_one, "decay of the mean gradient m");
    option("beta2", beta2, range::below_one, "decay of the mean square v");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
  }

  auto update(Step<Scalar> step) const {
    const bool first = step.t == 1;
    const Scalar c1 = named("c1", 1 - pow(beta1, step.t));
    const Scalar c2 = named("c2", 1 - pow(beta2, step.t));
    return [=, *this](auto& x, auto g, auto& m, auto& v) {
      add_l2_penalty(g, x, weight_decay);
      if (first) {
        m = 1e-6;
        v = 1e-6;
      }
      m = beta1 * m + (1 - beta1) * g;
      v = v - (1 - beta2) * sign(v - g * g) * g * g;
      x = x - lr * (m / c1) / (sqrt(v / c2) + eps);
    };
  }
};

using Yogi = RuleOptimizer<YogiRule>;
extern template std::unique_ptr<Rule> compile_rule<YogiRule>(const Yogi::Options&);

}  // namespace gradus::optim
