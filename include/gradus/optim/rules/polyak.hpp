#pragma once

#include "gradus/optim/tensor_optimizer.hpp"

namespace gradus::optim {

/// Polyak's step (1969), with the cap of Loizou et al. (2021): the rate at which the loss would
/// reach `f_min`, if it fell in a line. Departure: below `f_min` the rate is 0, and not negative.
struct PolyakRule {
  static constexpr auto name = "polyak";
  static constexpr auto summary = "gradient descent at the rate that would reach the least loss";
  static constexpr auto slots = slot_names();
  static constexpr Traits traits{
      .sees = Sees::everything, .needs_closure = true, .has_one_group = true};

  Value lr = 1;
  Value f_min = 0;
  Value eps = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "the greatest rate");
    option("f_min", f_min, OptionRange{.low = -INFINITY, .excludes_low = true},
           "the least loss that there can be");
    option("eps", eps, range::non_negative, "added to the squared norm of g");
  }

  void update(const TensorStep& step, Value& x, const Value& g) const {
    const Value gap = named("gap", max(step.loss() - f_min, 0));
    const Value slope = named("slope", dot(g, g) + eps);
    const Value rate = named("rate", if_positive(slope, min(gap / slope, lr), 0));
    x = x - rate * g;
  }
};

using Polyak = TensorRuleOptimizer<PolyakRule>;

}  // namespace gradus::optim
