#pragma once

#include "gradus/optim/rules/schedule_free.hpp"

namespace gradus::optim {

/// Schedule-free AdamW (Defazio et al., 2024). Departure: it has no warm-up but a schedule's.
struct ScheduleFreeAdamWRule {
  static constexpr auto name = "schedule-free-adamw";
  static constexpr auto summary = "AdamW, with an average in place of a schedule";
  static constexpr auto slots = slot_names("z", "v", "lr_max", "weights");

  Value lr = 0.0025;
  Value beta1 = 0.9;
  Value beta2 = 0.999;
  Value eps = 1e-8;
  Value weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, schedule_free_shares, "the average's share in x");
    option("beta2", beta2, range::below_one, "decay of the mean square v");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "decoupled weight decay");
  }

  void update(const TensorStep& step, Value& x, const Value& g, Value& z, Value& v, Value& lr_max,
              Value& weights) const {
    v = beta2 * v + (1 - beta2) * g * g;
    const Value v_hat = named("v_hat", v / (1 - pow(beta2, step.t)));
    const Value u = named("u", g / (sqrt(v_hat) + eps) + weight_decay * x);
    schedule_free_step(step, lr, beta1, u, x, z, lr_max, weights);
  }

  Value average(const Value& x, const Value& z, const Value& /*v*/, const Value& /*lr_max*/,
                const Value& /*weights*/) const {
    return schedule_free_average(x, z, beta1);
  }
};

using ScheduleFreeAdamW = TensorRuleOptimizer<ScheduleFreeAdamWRule>;

}  // namespace gradus::optim
