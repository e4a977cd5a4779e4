#pragma once

#include "gradus/optim/tensor_optimizer.hpp"

namespace gradus::optim {

/// Newton's method, by conjugate gradients on exact Hessian-vector products, with a backtracking
/// line search (Nocedal and Wright, Numerical Optimization, algorithm 7.1).
struct NewtonRule {
  static constexpr auto name = "newton";
  static constexpr auto summary = "Newton's step, from exact Hessian-vector products";
  static constexpr auto slots = slot_names();
  static constexpr Traits traits{.sees = Sees::everything,
                                 .needs_closure = true,
                                 .wants_full_batch = true,
                                 .has_one_group = true};

  Value lr = 1;
  Value damping = 0;
  Index max_iter = 50;
  Value tolerance = 1e-10;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "the line search's first step length");
    option("damping", damping, range::non_negative, "added to the diagonal of the Hessian");
    option("max_iter", max_iter, range::from_one, "products in one step");
    option("tolerance", tolerance, range::non_negative,
           "stop at a residual that is this share of g");
  }

  void update(const TensorStep& step, Value& x, const Value& g) const {
    const Value d = direction(step, g);
    const Value slope = named("slope", dot(g, d));
    Value length = named("length", lr);
    for (int halvings = 0; halvings < 30 && slope < 0; ++halvings) {
      const Value change = named("change", step.loss_at(x + length * d) - step.loss());
      if (change <= 1e-4 * length * slope) {
        x = x + length * d;
        return;
      }
      length = length / 2;
    }
  }

  // Solves (H + damping I) d = -g. It stops where the loss curves down, as there is no minimum.
  Value direction(const TensorStep& step, const Value& g) const {
    Value d = step.sheet.variable("d", 0);
    Value r = named("r", -g);
    Value p = named("p", r);
    Value rr = named("rr", dot(r, r));
    const double enough = (tolerance * tolerance * rr).value;
    for (Index i = 0; i < max_iter && rr > enough; ++i) {
      const Value hp = named("hp", step.hessian_times(p) + damping * p);
      const Value curvature = named("curvature", dot(p, hp));
      if (curvature <= 0) {
        d = i == 0 ? p : d;
        break;
      }
      d = d + rr / curvature * p;
      r = r - rr / curvature * hp;
      const Value rr_last = named("rr_last", rr);
      rr = dot(r, r);
      p = r + rr / rr_last * p;
    }
    return d;
  }
};

using Newton = TensorRuleOptimizer<NewtonRule>;

}  // namespace gradus::optim
