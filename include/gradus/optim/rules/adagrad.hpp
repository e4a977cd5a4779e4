#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// Adagrad (Duchi, Hazan and Singer, 2011). As v grows, the steps shrink like 1 / sqrt(t).
template <class Scalar>
struct AdagradRule {
  static constexpr auto name = "adagrad";
  static constexpr auto summary = "the gradient over the root of all its squares so far";
  static constexpr auto slots = slot_names("v");

  Scalar lr = 0.01;
  Scalar eps = 1e-8;
  Scalar weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
  }

  auto update(Step<Scalar> /*step*/) const {
    return [*this](auto& x, auto g, auto& v) {
      add_l2_penalty(g, x, weight_decay);
      v = v + g * g;
      x = x - lr * g / (sqrt(v) + eps);
    };
  }
};

using Adagrad = RuleOptimizer<AdagradRule>;
extern template std::unique_ptr<Rule> compile_rule<AdagradRule>(const Adagrad::Options&);

}  // namespace gradus::optim
