#pragma once

#include <optional>

#include "gradus/optim/explained_step.hpp"

namespace gradus::lab {

struct Explanation {
  std::string optimizer;  ///< with every option resolved
  double start;
  std::vector<std::string> slots;
  std::vector<optim::ExplainedStep> steps;
};

/// Runs an element-wise rule, the very code that trains, on one parameter in f64, and records its
/// arithmetic. For the l_p rules, each step counts as an epoch.
Explanation explain(const std::string& optimizer, double theta,
                    const std::vector<double>& gradients);

/// The first step after which two rules' parameters differ by more than rounding, if there is one.
/// Both must have had the same start and gradients.
std::optional<Index> parting_step(const Explanation& a, const Explanation& b);

/// Step by step. Two rules stand side by side, with a mark where they part.
std::string explanation_text(const std::vector<Explanation>& rules);

/// Step `t` alone of two rules, under their names.
std::string side_by_side_text(const Explanation& a, const Explanation& b, Index t);

/// {"optimizer": ..., "steps": [{"t": 1, "theta": ..., ...}]}. A second rule is under "other".
std::string explanation_json(const std::vector<Explanation>& rules);

}  // namespace gradus::lab
