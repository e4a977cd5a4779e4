#pragma once

#include <gradus/gradus.hpp>

// Adam with two mistakes, for the last lesson of the course. It trains well enough to hide them.
template <class Scalar>
struct FaultyAdam {
  static constexpr auto name = "faulty-adam";
  static constexpr auto summary = "Adam, with two mistakes to find";
  static constexpr auto slots = gradus::optim::slot_names("m", "v");

  Scalar lr = 0.001;

  void declare(auto& option) { option("lr", lr, gradus::range::non_negative, "learning rate"); }

  auto update(gradus::optim::Step<Scalar> step) const {
    const Scalar c1 = named("c1", 1 - pow(0.9, step.t));
    const Scalar c2 = named("c2", 1 - pow(0.999, step.t));
    return [=, *this](auto& x, auto g, auto& m, auto& v) {
      m = 0.9 * m + 0.1 * g;
      v = 0.999 * v + 0.01 * g * g;
      x = x - lr * (m / c1) / sqrt(v / c2 + 1e-8);
    };
  }
};
