#pragma once

#include <algorithm>
#include <numbers>

#include "gradus/optim/rule_contract.hpp"

namespace gradus::optim {

inline constexpr OptionRange lp_norms{.low = 2};

/// The p of the l_p rules. Epoch by epoch, it falls along a cosine from `p_max`, where a
/// step is close to the gradient's sign, to 2, where it is the gradient itself.
/// A run of one epoch keeps `p_max` for good, which is how to ask for a fixed p.
template <class Scalar>
Scalar lp_norm_at(const Scalar& p_max, Index epochs, Index steps_per_epoch, Index step) {
  const Index epochs_done = std::min((step - 1) / steps_per_epoch, epochs - 1);
  const Scalar progress =
      static_cast<double>(epochs_done) / static_cast<double>(std::max<Index>(epochs - 1, 1));
  return 2 + (p_max - 2) * (1 + cos(std::numbers::pi * progress)) / 2;
}

/// The exponent rho that goes with that p.
template <class Scalar>
Scalar lp_exponent(const Scalar& p_max, Index epochs, Index steps_per_epoch, Index step) {
  const Scalar p = named("p", lp_norm_at(p_max, epochs, steps_per_epoch, step));
  return named("rho", (p - 2) / (p - 1));
}

}  // namespace gradus::optim
