#pragma once

#include <string>
#include <vector>

#include "gradus/optim/traced.hpp"
#include "gradus/runtime/index.hpp"

namespace gradus::lab {

struct ExplainedStep {
  Index t;
  double gradient;
  double theta;  ///< after the step
  optim::Trace lines;
};

struct Explanation {
  std::string optimizer;  ///< with every option resolved
  double start;
  std::vector<ExplainedStep> steps;
};

/// Runs an element-wise rule, the very code that trains, on one parameter in f64, and records its
/// arithmetic. For the l_p rules, each step counts as an epoch.
Explanation explain(const std::string& optimizer, double theta,
                    const std::vector<double>& gradients);

/// Step by step: each line as symbols, with the numbers put in, and as a value.
std::string explanation_text(const std::vector<Explanation>& rules);

/// {"optimizer": ..., "steps": [{"t": 1, "theta": ..., ...}]}. A second rule is under "other".
std::string explanation_json(const std::vector<Explanation>& rules);

}  // namespace gradus::lab
