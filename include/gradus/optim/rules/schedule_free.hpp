#pragma once

#include "gradus/optim/tensor_optimizer.hpp"

// Schedule-free learning (Defazio et al., 2024). The steps move z, and the weights to score are its
// running average. Gradients are taken between the two, at x = beta1 average + (1 - beta1) z.
namespace gradus::optim {

inline constexpr OptionRange schedule_free_shares{.high = 1, .excludes_low = true};

/// The average needs no memory of its own.
inline Value schedule_free_average(const Value& x, const Value& z, const Value& beta1) {
  return (x - (1 - beta1) * z) / beta1;
}

/// Moves z by `-lr * u`. In the average, a step has the weight of the greatest rate so far,
/// squared.
inline void schedule_free_step(const TensorStep& step, const Value& lr, const Value& beta1,
                               const Value& u, Value& x, Value& z, Value& lr_max, Value& weights) {
  if (step.t == 1) {
    z = x;
  }
  lr_max = max(lr_max, lr);
  weights = weights + lr_max * lr_max;
  const Value c = named("c", if_positive(weights, lr_max * lr_max / weights, 0));
  z = z - lr * u;
  x = (1 - c) * (x - (1 - beta1) * lr * u) + c * z;
}

}  // namespace gradus::optim
