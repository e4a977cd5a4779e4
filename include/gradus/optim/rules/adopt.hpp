#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// ADOPT (Taniguchi et al., 2024). It divides g by a v that has not seen that g, and only then
/// takes the mean, so it converges for any beta2. The first step only sets v.
template <class Scalar>
struct AdoptRule {
  static constexpr auto name = "adopt";
  static constexpr auto summary = "Adam in an order that converges for any beta2";
  static constexpr auto slots = slot_names("m", "v");

  Scalar lr = 0.001;
  Scalar beta1 = 0.9;
  Scalar beta2 = 0.9999;
  Scalar eps = 1e-6;
  Scalar weight_decay = 0;
  bool clip = true;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, range::below_one, "decay of the mean step m");
    option("beta2", beta2, range::below_one, "decay of the mean square v");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
    option("clip", clip, "hold each scaled gradient within (t - 1)^0.25");
  }

  auto update(Step<Scalar> step) const {
    const bool first = step.t == 1;
    const Scalar limit = named("limit", pow(step.t - 1, 0.25));
    return [=, *this](auto& x, auto g, auto& m, auto& v) {
      add_l2_penalty(g, x, weight_decay);
      if (first) {
        v = g * g;
        return;
      }
      auto u = named("u", g / max(sqrt(v), eps));
      if (clip) {
        u = min(max(u, -limit), limit);
      }
      m = beta1 * m + (1 - beta1) * u;
      v = beta2 * v + (1 - beta2) * g * g;
      x = x - lr * m;
    };
  }
};

using Adopt = RuleOptimizer<AdoptRule>;
extern template std::unique_ptr<Rule> compile_rule<AdoptRule>(const Adopt::Options&);

}  // namespace gradus::optim
