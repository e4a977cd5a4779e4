#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// RMSProp (Tieleman and Hinton, 2012). PyTorch calls beta `alpha`.
template <class Scalar>
struct RmsPropRule {
  static constexpr auto name = "rmsprop";
  static constexpr auto summary = "the gradient over its recent root mean square";
  static constexpr auto slots = slot_names("v");

  Scalar lr = 0.001;
  Scalar beta = 0.9;
  Scalar eps = 1e-8;
  Scalar weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("beta", beta, range::below_one, "decay of the mean square v");
    option("eps", eps, Guard{range::non_negative}, "keeps the denominator above 0");
    option("weight_decay", weight_decay, range::non_negative, "L2 penalty");
  }

  auto update(Step<Scalar> /*step*/) const {
    return [*this](auto& x, auto g, auto& v) {
      add_l2_penalty(g, x, weight_decay);
      v = beta * v + (1 - beta) * g * g;
      x = x - lr * g / (sqrt(v) + eps);
    };
  }
};

using RmsProp = RuleOptimizer<RmsPropRule>;
extern template std::unique_ptr<Rule> compile_rule<RmsPropRule>(const RmsProp::Options&);

}  // namespace gradus::optim
