#pragma once

#include "gradus/optim/tensor_optimizer.hpp"

namespace gradus::optim {

/// NovoGrad (Ginsburg et al., 2019): momentum on gradients that are divided by their layer's norm.
/// So v is one number for each tensor.
struct NovoGradRule {
  static constexpr auto name = "novograd";
  static constexpr auto summary = "momentum on gradients divided by their layer's norm";
  static constexpr auto slots = slot_names("m", "v");

  Value lr = 0.01;
  Value beta1 = 0.9;
  Value beta2 = 0.25;
  Value eps = 1e-6;
  Value weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, range::below_one, "decay of the velocity m");
    option("beta2", beta2, range::below_one, "decay of the mean squared norm v");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "decay, as a part of the velocity");
  }

  void update(const TensorStep& step, Value& x, const Value& g, Value& m, Value& v) const {
    v = step.t == 1 ? dot(g, g) : beta2 * v + (1 - beta2) * dot(g, g);
    m = beta1 * m + g / (sqrt(v) + eps) + weight_decay * x;
    x = x - lr * m;
  }
};

using NovoGrad = TensorRuleOptimizer<NovoGradRule>;

}  // namespace gradus::optim
