#pragma once

#include "gradus/optim/tensor_optimizer.hpp"

namespace gradus::optim {

/// DoG, distance over gradients (Ivgi et al., 2023): gradient descent whose rate is the farthest
/// that x has been from its start, over the root of the sum of squared gradients.
struct DogRule {
  static constexpr auto name = "dog";
  static constexpr auto summary = "gradient descent at the rate distance over gradients";
  static constexpr auto slots = slot_names("farthest", "squares", "moved");
  static constexpr Traits traits{.sees = Sees::everything};

  Value lr = 1;
  Value r_eps = 1e-6;
  Value eps = 1e-8;
  Value weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "factor on the rate");
    option("r_eps", r_eps, range::positive, "the first distance, as a share of 1 + the norm of x");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
  }

  void update(const TensorStep& step, Value& x, Value& g, Value& farthest, Value& squares,
              Value& moved) const {
    add_l2_penalty(g, x, weight_decay);
    farthest = step.t == 1 ? r_eps * (1 + norm(x)) : max(farthest, norm(moved));
    squares = squares + dot(g, g);
    const Value rate = named("rate", lr * farthest / sqrt(squares + eps));
    moved = moved - rate * g;
    x = x - rate * g;
  }
};

using Dog = TensorRuleOptimizer<DogRule>;

}  // namespace gradus::optim
