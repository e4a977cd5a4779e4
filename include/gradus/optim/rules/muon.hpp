#pragma once

#include "gradus/optim/matrices.hpp"
#include "gradus/optim/rules/adamw_step.hpp"

namespace gradus::optim {

/// Muon (Jordan et al., 2024), with PyTorch's options: momentum, with its singular values moved
/// near 1. All but the hidden matrices get AdamW. Departure: it iterates in the weights' own type.
struct MuonRule {
  static constexpr auto name = "muon";
  static constexpr auto summary = "momentum, made nearly orthogonal for each hidden matrix";
  static constexpr auto slots = slot_names("m", "v");
  static constexpr Traits traits{.sees = Sees::matrices};

  Value lr = 0.02;
  Value momentum = 0.95;
  Value weight_decay = 0.1;
  bool nesterov = true;
  Index ns_steps = 5;
  Value eps = 1e-7;
  Value adamw_share = 0.05;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("momentum", momentum, range::below_one, "decay of the mean gradient m");
    option("weight_decay", weight_decay, range::non_negative, "decoupled weight decay");
    option("nesterov", nesterov, "look ahead along m");
    option("ns_steps", ns_steps, OptionRange{.high = 100}, "Newton-Schulz iterations");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("adamw_share", adamw_share, range::non_negative, "AdamW's rate, as a share of lr");
  }

  void update(const TensorStep& step, Value& x, const Value& g, Value& m, Value& v) const {
    if (!step.is_hidden) {
      return adamw_step(step, adamw_share * lr, weight_decay, x, g, m, v);
    }
    m = momentum * m + (1 - momentum) * g;
    const Value u = named("u", nesterov ? momentum * m + (1 - momentum) * g : m);
    Value o = named("o", u / max(norm(u), eps));
    for (Index left = ns_steps; left > 0; left -= longest_round) {
      orthogonalize(step, o, std::min(left, longest_round));
    }
    decay_weight(x, lr, weight_decay);
    const Value rows = step.sheet.variable("rows", x.size(0));
    const Value columns = step.sheet.variable("columns", x.size(1));
    x = x - lr * sqrt(max(1, rows / columns)) * o;
  }

  // Each iteration multiplies the rounding errors in `a` by 12, so after five it is computed anew.
  static constexpr Index longest_round = 5;

  // An iteration is o = q o, with q a polynomial in a = o oᵀ. That takes each singular value s to
  // 3.4445 s - 4.775 s³ + 2.0315 s⁵. Only the small matrices change until the end: a, and the
  // product p of the q's. A tall o takes them from the right.
  static void orthogonalize(const TensorStep& step, Value& o, Index iterations) {
    const bool is_tall = o.size(0) > o.size(1);
    const auto times_o = [&](const Value& p) { return is_tall ? matmul(o, p) : matmul(p, o); };
    const auto show = [&](const Value& p) {
      if (step.sheet.shows_tensors()) {
        named("sigma", singular_values(p.is_number() ? o : times_o(p)));
      }
    };
    Value a = named("a", gram(is_tall ? transpose(o) : o));
    const Value i = step.sheet.variable("I", identity(a));
    Value p = step.sheet.variable("p", 1);
    show(p);
    for (Index k = 1; k <= iterations; ++k) {
      const Value q = named("q", 3.4445 * i - 4.775 * a + 2.0315 * symmetric_matmul(a, a));
      p = k == 1 ? q : symmetric_matmul(q, p);
      show(p);
      if (k < iterations) {
        a = symmetric_matmul(q, symmetric_matmul(a, q));
      }
    }
    o = times_o(p);
  }
};

using Muon = TensorRuleOptimizer<MuonRule>;

}  // namespace gradus::optim
