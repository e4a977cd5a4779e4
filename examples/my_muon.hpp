#pragma once

#include <gradus/gradus.hpp>

namespace gradus::optim {

// Muon as its authors write it, for a start on a whole-tensor rule of your own.
struct MyMuon {
  static constexpr auto name = "my-muon";
  static constexpr auto summary = "momentum, made nearly orthogonal";
  static constexpr auto slots = slot_names("m", "v");
  static constexpr Traits traits{.sees = Sees::matrices};

  Value lr = 0.02;
  Value beta = 0.95;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta", beta, range::below_one, "decay of the mean gradient m");
  }

  void update(const TensorStep& step, Value& x, const Value& g, Value& m, Value& v) const {
    if (!step.is_hidden) {
      return adamw_step(step, lr / 20, 0, x, g, m, v);
    }
    m = beta * m + (1 - beta) * g;
    Value o = named("o", m / max(norm(m), 1e-7));
    for (int i = 0; i < 5; ++i) {
      const Value a = named("a", matmul(o, transpose(o)));
      o = 3.4445 * o + matmul(-4.775 * a + 2.0315 * matmul(a, a), o);
    }
    x = x - lr * sqrt(max(1, Value(x.size(0)) / x.size(1))) * o;
  }
};

}  // namespace gradus::optim
