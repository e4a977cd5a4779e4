#pragma once

#include "gradus/lab/training_run.hpp"

namespace gradus::lab {

// A training run with all its defaults filled in.
struct TrainingPlan {
  Setup setup;
  std::string optimizer;
};

TrainingPlan plan_training(const Task& task, const TrainingRun& run);

}  // namespace gradus::lab
