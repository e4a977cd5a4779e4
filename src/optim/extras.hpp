#pragma once

#include "gradus/ops/create.hpp"
#include "gradus/optim/worksheet.hpp"
#include "optim/objective.hpp"

// The lines of `Extras`.
namespace gradus::optim::extras {

// Sharpness-aware minimisation (Foret et al., 2021). It replaces the gradients with those at the
// worst point within the distance `sam`, to first order.
inline void take_gradients_uphill(const Optimizer& optimizer, const Objective& objective,
                                  double distance) {
  std::vector<Tensor> moving;
  std::ranges::copy_if(optimizer.parameters(), std::back_inserter(moving),
                       [](const Tensor& parameter) { return parameter.grad().defined(); });
  if (moving.empty()) {
    return;
  }
  const auto gradients = [&] {
    std::vector<Tensor> all(moving.size());
    std::ranges::transform(moving, all.begin(), [](const Tensor& parameter) {
      return parameter.grad().defined() ? parameter.grad() : zeros_like(parameter);
    });
    return Value(all);
  };
  const Worksheet sheet(optimizer, moving);
  const Value sam = sheet.variable("sam", distance);
  const Value x = sheet.variable("x", Value(moving));
  Value g = sheet.variable("g", gradients());

  const Value length = named("length", norm(g));
  const Value uphill = named("uphill", length > 0 ? x + sam * g / length : x);
  const Detour there(moving, uphill.owned().parts());
  objective.again();
  g = gradients().as_result_of("gradient_at", {uphill});
}

// Cautious steps (Liang et al., 2024). Departure: the step's weight decay is masked with the rest.
inline void be_cautious(Value& x, const Value& x_before, const Value& g) {
  const Value u = named("u", x_before - x);
  const Value mask = named("mask", if_positive(u * sign(g), 1, 0));
  x = x_before - u * mask / max(mean(mask), 1e-3);
}

// Lookahead (Zhang et al., 2019), with the paper's slow rate of 0.5.
inline void look_back(Value& x, Value& slow) {
  slow = slow + 0.5 * (x - slow);
  x = slow;
}

// An exponential moving average. It starts as the weights after the first step, as in PyTorch.
inline void update_average(Value& average, const Value& x, const Value& ema) {
  average = average.is_number() ? x : ema * average + (1 - ema) * x;
}

}  // namespace gradus::optim::extras
