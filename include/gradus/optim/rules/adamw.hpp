#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// AdamW (Loshchilov and Hutter, 2019): Adam, with weight decay that v does not rescale.
template <class Scalar>
struct AdamWRule {
  static constexpr auto name = "adamw";
  static constexpr auto summary = "Adam with decoupled weight decay";
  static constexpr auto slots = slot_names("m", "v", "v_max");

  Scalar lr = 0.001;
  Scalar beta1 = 0.9;
  Scalar beta2 = 0.999;
  Scalar eps = 1e-8;
  Scalar weight_decay = 0.01;
  bool amsgrad = false;
  bool bias_correction = true;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, range::below_one, "decay of the mean gradient m");
    option("beta2", beta2, range::below_one, "decay of the mean square v");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "decoupled weight decay");
    option("amsgrad", amsgrad, "divide by the largest v so far");
    option("bias_correction", bias_correction, "make up for m and v starting at 0", UnspokenAt{1});
  }

  bool uses_last_slot() const { return amsgrad; }

  auto update(Step<Scalar> step) const {
    const Scalar c1 = named("c1", bias_correction ? 1 - pow(beta1, step.t) : Scalar(1));
    const Scalar c2 = named("c2", bias_correction ? 1 - pow(beta2, step.t) : Scalar(1));
    return [=, *this](auto& x, const auto& g, auto& m, auto& v, auto& v_max) {
      decay_weight(x, lr, weight_decay);
      m = beta1 * m + (1 - beta1) * g;
      v = beta2 * v + (1 - beta2) * g * g;
      if (amsgrad) {
        v_max = max(v_max, v);
      }
      const auto m_hat = named("m_hat", m / c1);
      const auto v_hat = named("v_hat", (amsgrad ? v_max : v) / c2);
      x = x - lr * m_hat / (sqrt(v_hat) + eps);
    };
  }
};

using AdamW = RuleOptimizer<AdamWRule>;
extern template std::unique_ptr<Rule> compile_rule<AdamWRule>(const AdamW::Options&);

}  // namespace gradus::optim
