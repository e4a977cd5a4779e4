#pragma once

#include "gradus/lab/explanation.hpp"

namespace gradus::lab {

/// Where two rules first differ by more than rounding.
struct RuleDifference {
  Index step;
  std::string slot;  ///< a slot of the first rule, or "x" if all slots agree
  std::string other_slot;
  double value;
  double other_value;
};

struct RuleCheck {
  std::optional<RuleDifference> difference;
  std::string text;  ///< the verdict, with both rules' arithmetic where they differ
};

/// Gives two optimizers the same gradients, of several sizes and with zeros among them, and
/// compares the state and the parameter after each step. Slots are paired by name, and those left
/// over in order. Rules on whole tensors get several shapes, and those that need a loss the named
/// surfaces.
RuleCheck check_rule(const std::string& optimizer, const std::string& reference);

}  // namespace gradus::lab
