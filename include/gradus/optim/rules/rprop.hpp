#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// Rprop (Riedmiller and Braun, 1993), in PyTorch's form. Each weight has a step size, which grows
/// while its gradient keeps its sign. Only the first step reads `lr`.
template <class Scalar>
struct RpropRule {
  static constexpr auto name = "rprop";
  static constexpr auto summary = "a step size for each weight, from the signs of full gradients";
  static constexpr auto slots = slot_names("size", "g_last");
  static constexpr bool wants_full_batch = true;

  Scalar lr = 0.01;
  Scalar eta_minus = 0.5;
  Scalar eta_plus = 1.2;
  Scalar step_min = 1e-6;
  Scalar step_max = 50;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "the first step size");
    option("eta_minus", eta_minus, OptionRange{.high = 1, .excludes_low = true},
           "factor on the size when the sign flips");
    option("eta_plus", eta_plus, OptionRange{.low = 1, .excludes_low = true},
           "factor on the size when the sign stays");
    option("step_min", step_min, range::non_negative, "the least size");
    option("step_max", step_max, range::non_negative, "the greatest size");
  }

  auto update(Step<Scalar> step) const {
    const bool first = step.t == 1;
    return [=, *this](auto& x, auto g, auto& size, auto& g_last) {
      if (first) {
        size = lr;
      }
      const auto agreement = named("agreement", sign(g) * sign(g_last));
      size = size * if_positive(agreement, eta_plus, if_positive(-agreement, eta_minus, 1));
      size = min(max(size, step_min), step_max);
      g_last = if_positive(-agreement, 0, g);  // after a flip, the weight rests for a step
      x = x - size * sign(g_last);
    };
  }
};

using Rprop = RuleOptimizer<RpropRule>;
extern template std::unique_ptr<Rule> compile_rule<RpropRule>(const Rprop::Options&);

}  // namespace gradus::optim
