#pragma once

#include "gradus/optim/rules/schedule_free.hpp"

namespace gradus::optim {

/// Schedule-free SGD (Defazio et al., 2024). Departure: it has no warm-up but a schedule's.
struct ScheduleFreeSgdRule {
  static constexpr auto name = "schedule-free-sgd";
  static constexpr auto summary = "gradient descent, with an average in place of a schedule";
  static constexpr auto slots = slot_names("z", "lr_max", "weights");

  Value lr = 1;
  Value beta1 = 0.9;
  Value weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, schedule_free_shares, "the average's share in x");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
  }

  void update(const TensorStep& step, Value& x, Value& g, Value& z, Value& lr_max,
              Value& weights) const {
    add_l2_penalty(g, x, weight_decay);
    schedule_free_step(step, lr, beta1, g, x, z, lr_max, weights);
  }

  Value average(const Value& x, const Value& z, const Value& /*lr_max*/,
                const Value& /*weights*/) const {
    return schedule_free_average(x, z, beta1);
  }
};

using ScheduleFreeSgd = TensorRuleOptimizer<ScheduleFreeSgdRule>;

}  // namespace gradus::optim
