#pragma once

#include "gradus/optim/tensor_optimizer.hpp"

namespace gradus::optim {

/// Prodigy (Mishchenko and Defazio, 2024), in Optax's form: Adam, whose rate d is a growing
/// estimate of the distance to the solution. Departure: while all gradients are 0, d stays.
struct ProdigyRule {
  static constexpr auto name = "prodigy";
  static constexpr auto summary = "Adam that estimates its own rate";
  static constexpr auto slots = slot_names("d", "r", "m", "v", "s", "moved");
  static constexpr Traits traits{.sees = Sees::everything};

  Value lr = 1;
  Value beta1 = 0.9;
  Value beta2 = 0.999;
  Value eps = 1e-8;
  Value weight_decay = 0;
  Value d0 = 1e-6;
  Value d_coef = 1;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "factor on the estimate d");
    option("beta1", beta1, range::below_one, "decay of the mean gradient m");
    option("beta2", beta2, range::below_one, "decay of the mean square v");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "decoupled weight decay");
    option("d0", d0, range::positive, "the first estimate");
    option("d_coef", d_coef, range::positive, "factor on each new estimate");
  }

  void update(const TensorStep& step, Value& x, const Value& g, Value& d, Value& r, Value& m,
              Value& v, Value& s, Value& moved) const {
    if (step.t == 1) {
      d = d0;
    }
    const Value rate =
        named("rate", lr * d * sqrt(1 - pow(beta2, step.t)) / (1 - pow(beta1, step.t)));
    m = beta1 * m + (1 - beta1) * d * g;
    v = beta2 * v + (1 - beta2) * (d * g) * (d * g);
    s = sqrt(beta2) * s + rate * d / d0 * g;
    const Value s_sum = named("s_sum", sum(abs(s)));
    r = sqrt(beta2) * r - rate * d / d0 * dot(g, moved);
    d = max(d, if_positive(s_sum, d_coef * r / s_sum, 0));
    const Value u = named("u", rate * (m / (sqrt(v) + d * eps) + weight_decay * x));
    moved = moved - u;
    x = x - u;
  }
};

using Prodigy = TensorRuleOptimizer<ProdigyRule>;

}  // namespace gradus::optim
