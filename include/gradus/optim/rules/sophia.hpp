#pragma once

#include "gradus/optim/tensor_optimizer.hpp"

namespace gradus::optim {

/// Sophia-H (Liu et al., 2024): the mean gradient over an estimate h of the Hessian's diagonal,
/// clipped. Departures, as in Optax: m's bias is corrected, and h is renewed after it is used.
struct SophiaRule {
  static constexpr auto name = "sophia";
  static constexpr auto summary = "the mean gradient over the Hessian's diagonal, clipped";
  static constexpr auto slots = slot_names("m", "h");
  static constexpr Traits traits{.sees = Sees::everything, .needs_closure = true};

  Value lr = 0.0003;
  Value beta1 = 0.965;
  Value beta2 = 0.99;
  Value eps = 1e-8;
  Value weight_decay = 1e-4;
  Value gamma = 0.01;
  Value clip = 1;
  Index every = 10;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, range::below_one, "decay of the mean gradient m");
    option("beta2", beta2, range::below_one, "decay of the mean diagonal h");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "decoupled weight decay");
    option("gamma", gamma, range::non_negative, "factor on h");
    option("clip", clip, range::positive, "the greatest step, over lr");
    option("every", every, range::from_one, "steps between estimates of h");
  }

  void update(const TensorStep& step, Value& x, const Value& g, Value& m, Value& h) const {
    m = beta1 * m + (1 - beta1) * g;
    const Value m_hat = named("m_hat", m / (1 - pow(beta1, step.t)));
    const Value u = named("u", min(max(m_hat / max(gamma * h, eps), -clip), clip));
    if ((step.number - 1) % every == 0) {  // Hutchinson: on average, z * H z is the diagonal of H
      const Value z = named("z", step.random_signs());
      h = beta2 * h + (1 - beta2) * z * step.hessian_times(z);
    }
    decay_weight(x, lr, weight_decay);
    x = x - lr * u;
  }
};

using Sophia = TensorRuleOptimizer<SophiaRule>;

}  // namespace gradus::optim
