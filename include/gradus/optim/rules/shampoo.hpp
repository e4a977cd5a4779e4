#pragma once

#include "gradus/optim/matrices.hpp"
#include "gradus/optim/rules/adamw_step.hpp"

namespace gradus::optim {

/// Shampoo (Gupta et al., 2018): Adagrad with a matrix for the rows and one for the columns.
/// Departures: the sums decay, their roots are renewed only now and then, there is momentum, and
/// the step takes its length from Adam's (grafting). Vectors get AdamW.
struct ShampooRule {
  static constexpr auto name = "shampoo";
  static constexpr auto summary = "Adagrad with a matrix for the rows and one for the columns";
  static constexpr auto slots = slot_names("m", "v", "l", "r", "l_root", "r_root");
  static constexpr Traits traits{.sees = Sees::matrices};

  Value lr = 0.001;
  Value beta1 = 0.9;
  Value beta2 = 0.99;
  Value eps = 1e-12;
  Value weight_decay = 0;
  Index every = 20;
  bool graft = true;
  Index max_side = 1024;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta1", beta1, range::below_one, "decay of the mean gradient m");
    option("beta2", beta2, range::zero_to_one, "decay of the sums l, r and v");
    option("eps", eps, Guard{range::non_negative}, "added to the eigenvalues of l and r");
    option("weight_decay", weight_decay, range::non_negative, "decoupled weight decay");
    option("every", every, range::from_one, "steps between new roots");
    option("graft", graft, "take the length of Adam's step");
    option("max_side", max_side, range::non_negative, "a longer side is left as it is");
  }

  void update(const TensorStep& step, Value& x, const Value& g, Value& m, Value& v, Value& l,
              Value& r, Value& l_root, Value& r_root) const {
    if (!step.is_matrix) {
      return adamw_step(step, lr, weight_decay, x, g, m, v);
    }
    m = beta1 * m + (1 - beta1) * g;
    const Value m_hat = named("m_hat", m / (1 - pow(beta1, step.t)));
    if (x.size(0) <= max_side) {
      l = beta2 * l + gram(g);
      renew(step, l_root, l);
    }
    if (x.size(1) <= max_side) {
      r = beta2 * r + gram(transpose(g));
      renew(step, r_root, r);
    }
    Value u = named("u", between(l_root, m_hat, r_root));
    if (graft) {
      v = beta2 * v + g * g;
      const Value n = named("n", beta2 == 1 ? step.t : (1 - pow(beta2, step.t)) / (1 - beta2));
      const Value adam_norm = named("adam_norm", norm(m_hat / (sqrt(v / n) + 1e-8)));
      const Value u_norm = named("u_norm", norm(u));
      u = u * if_positive(u_norm, adam_norm / u_norm, 0);
    }
    decay_weight(x, lr, weight_decay);
    x = x - lr * u;
  }

  // The first sums change fast, so the roots are also renewed at steps 1, 2, 4 and so on.
  void renew(const TensorStep& step, Value& root, const Value& sum) const {
    const Index t = step.number;
    if (t % every == 0 || (t < every && (t & (t - 1)) == 0)) {
      root = matrix_power(sum, eps, -0.25);
    }
  }
};

using Shampoo = TensorRuleOptimizer<ShampooRule>;

}  // namespace gradus::optim
