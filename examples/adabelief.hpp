#pragma once

#include <gradus/gradus.hpp>

// AdaBelief (Zhuang et al., 2020): Adam, but s measures how far g strays from its mean.
template <class Scalar>
struct AdaBelief {
  static constexpr auto name = "adabelief";
  static constexpr auto summary = "Adam, scaled by the gradient's variance";
  static constexpr auto slots = gradus::optim::slot_names("m", "s");

  Scalar lr = 0.001;
  Scalar beta1 = 0.9;
  Scalar beta2 = 0.999;
  Scalar eps = 1e-8;

  void declare(auto& option) {
    option("lr", lr, gradus::range::non_negative, "learning rate");
    option("beta1", beta1, gradus::range::below_one, "decay of the mean m");
    option("beta2", beta2, gradus::range::below_one, "decay of the variance s");
    option("eps", eps, gradus::range::positive, "keeps the denominator above 0");
  }

  auto update(gradus::optim::Step<Scalar> step) const {
    const Scalar c1 = named("c1", 1 - pow(beta1, step.t));  // once a step
    const Scalar c2 = named("c2", 1 - pow(beta2, step.t));
    return [=, *this](auto& x, auto g, auto& m, auto& s) {  // once an element
      m = beta1 * m + (1 - beta1) * g;
      s = beta2 * s + (1 - beta2) * (g - m) * (g - m) + eps;
      x = x - lr * (m / c1) / (sqrt(s / c2) + eps);
    };
  }
};
