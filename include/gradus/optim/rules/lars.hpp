#pragma once

#include "gradus/optim/tensor_optimizer.hpp"

namespace gradus::optim {

/// LARS (You et al., 2017): momentum, with each layer's step in proportion to its weights.
/// Departure, as in Optax: where either norm is 0 the trust is 1, so that zeros can move.
struct LarsRule {
  static constexpr auto name = "lars";
  static constexpr auto summary = "momentum, with each layer's step scaled to its weights";
  static constexpr auto slots = slot_names("b");

  Value lr = 3;
  Value momentum = 0.9;
  Value weight_decay = 0;
  Value trust_coefficient = 0.001;
  Value eps = 0;
  bool nesterov = false;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("momentum", momentum, range::below_one, "decay of the velocity b");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
    option("trust_coefficient", trust_coefficient, range::positive,
           "a step's length, as a share of the weights'");
    option("eps", eps, range::non_negative, "added to the norm of g");
    option("nesterov", nesterov, "look ahead along the velocity");
  }

  void update(const TensorStep& /*step*/, Value& x, Value& g, Value& b) const {
    add_l2_penalty(g, x, weight_decay);
    const Value g_norm = named("g_norm", norm(g));
    const Value x_norm = named("x_norm", norm(x));
    const Value trust = named(
        "trust", if_positive(min(x_norm, g_norm), trust_coefficient * x_norm / (g_norm + eps), 1));
    b = momentum * b + lr * trust * g;
    x = x - (nesterov ? lr * trust * g + momentum * b : b);
  }
};

using Lars = TensorRuleOptimizer<LarsRule>;

}  // namespace gradus::optim
