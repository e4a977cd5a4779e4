#pragma once

#include "gradus/lab/training_run.hpp"
#include "gradus/optim/registry.hpp"

namespace gradus::lab {

// A training run with all its defaults filled in.
struct TrainingPlan {
  Setup setup;
  std::string optimizer;
};

TrainingPlan plan_training(const Task& task, const TrainingRun& run);

// For the options that an optimizer's text leaves open.
optim::Suggestions suggestions_for(const Setup& setup);

// The setup's options for `fit`. An optimizer that wants it gets all rows in each step, unless the
// recipe gives a batch size.
FitOptions fit_options_for(const Setup& setup, const optim::Traits& traits);

}  // namespace gradus::lab
