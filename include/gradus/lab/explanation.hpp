#pragma once

#include <optional>

#include "gradus/lab/surface.hpp"
#include "gradus/optim/explained_step.hpp"

namespace gradus::lab {

/// What a rule is explained on: a parameter with a list of gradients, or else a surface.
struct Exercise {
  static constexpr Index most_steps = 10000;
  static constexpr Index most_elements = 64;

  Shape shape = {};                    ///< of the parameter; empty for one number
  std::vector<double> theta = {};      ///< its first values, or one for all; by default 1
  std::vector<double> gradients = {};  ///< row by row and step after step; they repeat
  std::optional<Surface> surface = {};
  Index steps = 0;  ///< by default, one for each gradient
};

/// Fills in all that `given` leaves open, so that it shows these optimizers' ideas: a small matrix
/// for a rule on whole tensors, and a surface for one that needs a loss. Throws for any mistake.
Exercise exercise_for(const std::vector<std::string>& optimizers, Exercise given = {});

/// The whole parameter after a step, or at the start.
struct Station {
  std::vector<double> values;
  std::vector<double> gradient = {};  ///< of the step that led here
  double loss = NAN;                  ///< on a surface
};

struct Explanation {
  std::string optimizer;  ///< with every option resolved
  double start;
  std::vector<std::string> slots;
  std::vector<optim::ExplainedStep> steps;  ///< as the parameter's first element saw them
  Shape shape = {};
  std::string formula = {};
  std::vector<Station> path = {};  ///< the start, and every step
};

/// Runs an optimizer, the very code that trains, on one parameter in f64, and records its
/// arithmetic. For the l_p rules, each step counts as an epoch.
Explanation explain(const std::string& optimizer, const Exercise& exercise);

/// The same on one number.
Explanation explain(const std::string& optimizer, double theta,
                    const std::vector<double>& gradients);

/// Where two rules' parameters first differ by more than rounding.
struct Parting {
  Index step;
  Index element;
};

/// Both must have had the same exercise.
std::optional<Parting> parting_of(const Explanation& a, const Explanation& b);
std::optional<Index> parting_step(const Explanation& a, const Explanation& b);

/// Step by step. Two rules stand side by side, with a mark where they part.
std::string explanation_text(const std::vector<Explanation>& rules);

/// Step `t` alone of two rules, under their names.
std::string side_by_side_text(const Explanation& a, const Explanation& b, Index t);

/// {"optimizer": ..., "steps": [{"t": 1, "theta": ..., ...}]}. A second rule is under "other".
std::string explanation_json(const std::vector<Explanation>& rules);

/// One HTML page, with a chart of each line over the steps.
void write_explanation_page(const std::string& path, const std::vector<Explanation>& rules);

}  // namespace gradus::lab
