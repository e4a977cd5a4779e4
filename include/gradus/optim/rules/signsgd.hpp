#pragma once

#include "gradus/optim/elementwise.hpp"

namespace gradus::optim {

/// signSGD (Bernstein et al., 2018): steepest descent in the maximum norm.
template <class Scalar>
struct SignSgdRule {
  static constexpr auto name = "signsgd";
  static constexpr auto summary = "the sign of the gradient";
  static constexpr auto slots = slot_names();

  Scalar lr = 0.001;
  Scalar weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "learning rate");
    option("weight_decay", weight_decay, range::non_negative, "decoupled weight decay");
  }

  auto update(Step<Scalar> /*step*/) const {
    return [*this](auto& x, auto g) {
      decay_weight(x, lr, weight_decay);
      x = x - lr * sign(g);
    };
  }
};

using SignSgd = RuleOptimizer<SignSgdRule>;
extern template std::unique_ptr<Rule> compile_rule<SignSgdRule>(const SignSgd::Options&);

}  // namespace gradus::optim
