#pragma once

#include "gradus/optim/matrices.hpp"
#include "gradus/optim/rules/adamw_step.hpp"

namespace gradus::optim {

/// SOAP (Vyas et al., 2024): Adam, in the basis of the eigenvectors of Shampoo's matrices.
/// As in the authors' code, a matrix's first step only finds those bases. Vectors get AdamW.
struct SoapRule {
  static constexpr auto name = "soap";
  static constexpr auto summary = "Adam in the eigenvectors of Shampoo's matrices";
  static constexpr auto slots = slot_names("m", "v", "l", "r", "q_l", "q_r");
  static constexpr Traits traits{.sees = Sees::matrices};

  Value lr = 0.003;
  Value beta1 = 0.95;
  Value beta2 = 0.95;
  Value eps = 1e-8;
  Value weight_decay = 0.01;
  Index every = 10;
  Index max_side = 1024;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, range::below_one, "decay of the mean gradient m");
    option("beta2", beta2, range::below_one, "decay of the mean squares v, l and r");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "decoupled weight decay");
    option("every", every, range::from_one, "steps between new bases");
    option("max_side", max_side, range::non_negative, "a longer side is left as it is");
  }

  void update(const TensorStep& step, Value& x, const Value& g, Value& m, Value& v, Value& l,
              Value& r, Value& q_l, Value& q_r) const {
    if (!step.is_matrix) {
      return adamw_step(step, lr, weight_decay, x, g, m, v);
    }
    if (step.t > 1) {
      const auto rotated = [&](const Value& a) { return between(transpose(q_l), a, q_r); };
      m = beta1 * m + (1 - beta1) * g;
      const Value g_rotated = named("g_rotated", rotated(g));
      v = beta2 * v + (1 - beta2) * g_rotated * g_rotated;
      const Value m_hat = named("m_hat", rotated(m) / (1 - pow(beta1, step.t - 1)));
      const Value v_hat = named("v_hat", v / (1 - pow(beta2, step.t - 1)));
      const Value u = named("u", m_hat / (sqrt(v_hat) + eps));
      decay_weight(x, lr, weight_decay);
      x = x - lr * between(q_l, u, transpose(q_r));
    }
    if (x.size(0) <= max_side) {
      l = beta2 * l + (1 - beta2) * gram(g);
      renew(step, q_l, l, [&](const Value& order) { v = matmul(transpose(order), v); });
    }
    if (x.size(1) <= max_side) {
      r = beta2 * r + (1 - beta2) * gram(transpose(g));
      renew(step, q_r, r, [&](const Value& order) { v = matmul(v, order); });
    }
  }

  // One step of the power method. It wants the columns by falling eigenvalue, and v, which belongs
  // to the basis, must follow them.
  void renew(const TensorStep& step, Value& q, const Value& mean, const auto& reorder_v) const {
    if (step.t == 1) {
      q = eigenvectors(mean);
    } else if ((step.number - 1) % every == 0) {
      const Value power = named("power", matmul(mean, q));
      const Value order = named("order", falling_order(column_means(q * power)));
      reorder_v(order);
      q = orthonormalized(matmul(power, order));
    }
  }
};

using Soap = TensorRuleOptimizer<SoapRule>;

}  // namespace gradus::optim
