#pragma once

#include "gradus/optim/tensor_optimizer.hpp"

namespace gradus::optim {

/// LAMB (You et al., 2020): AdamW, with each layer's step in proportion to its weights.
/// Departure, as in Optax: where either norm is 0 the trust is 1, so that zeros can move.
struct LambRule {
  static constexpr auto name = "lamb";
  static constexpr auto summary = "AdamW, with each layer's step scaled to its weights";
  static constexpr auto slots = slot_names("m", "v");

  Value lr = 0.003;
  Value beta1 = 0.9;
  Value beta2 = 0.999;
  Value eps = 1e-6;
  Value weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, range::below_one, "decay of the mean gradient m");
    option("beta2", beta2, range::below_one, "decay of the mean square v");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative,
           "decay, as a part of the direction u");
  }

  void update(const TensorStep& step, Value& x, const Value& g, Value& m, Value& v) const {
    m = beta1 * m + (1 - beta1) * g;
    v = beta2 * v + (1 - beta2) * g * g;
    const Value m_hat = named("m_hat", m / (1 - pow(beta1, step.t)));
    const Value v_hat = named("v_hat", v / (1 - pow(beta2, step.t)));
    const Value u = named("u", m_hat / (sqrt(v_hat) + eps) + weight_decay * x);
    const Value u_norm = named("u_norm", norm(u));
    const Value x_norm = named("x_norm", norm(x));
    const Value trust = named("trust", if_positive(min(x_norm, u_norm), x_norm / u_norm, 1));
    x = x - lr * trust * u;
  }
};

using Lamb = TensorRuleOptimizer<LambRule>;

}  // namespace gradus::optim
