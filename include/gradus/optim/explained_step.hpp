#pragma once

#include "gradus/optim/optimizer.hpp"
#include "gradus/optim/rule_contract.hpp"
#include "gradus/runtime/error.hpp"

namespace gradus::optim {

/// One step as one element saw it, computed in f64 by the code that trains.
struct ExplainedStep {
  Index t = 0;
  double gradient = 0;
  double before = 0;  ///< the parameter, before the step
  double theta = 0;   ///< and after it
  double change = 0;  ///< what the rule added to it, even if that was rounded away
  Trace lines;
  std::vector<double> state;       ///< the slots after the step: that element, or else the norm
  std::vector<std::string> notes;  ///< where epsilon dominates, or f32 would lose the step

  /// The rate at which plain gradient descent would have taken this step: -change / gradient.
  /// It is negative where momentum or decay moves uphill, and NaN for a gradient of 0.
  double effective_rate() const;
};

/// The step that the optimizer has just taken. One that writes no lines shows only its result.
ExplainedStep explain_step(const Optimizer& optimizer, const Followed& element);

/// An element's part of each slot, as in `ExplainedStep::state`. Before any update, zeros.
std::vector<double> state_at(const Optimizer& optimizer, const Followed& element);

/// The same for an element-wise rule alone. `state` holds a value for each of `rule.slots()`, from
/// before the step.
ExplainedStep explain_step(const Rule& rule, double lr, Step<Index> step, double x, double g,
                           std::vector<double> state);

/// Each line as symbols, with the numbers put in, and as a value; then the rate and the notes.
std::string to_text(const ExplainedStep& step);

/// A small tensor's rows, each as in "[1, 2.5]".
std::vector<std::string> rows_text(const Shape& shape, const std::vector<double>& elements);

}  // namespace gradus::optim
