#pragma once

#include "gradus/train/fit.hpp"

namespace gradus {

// How far `fit` has come: its own part of a checkpoint.
struct Progress {
  Index planned_epochs = 0;
  Index step = 0;
  Index first_order = 0;  // the `epoch` of its first `Batches`
  std::vector<EpochReport> history;

  // The epoch under way.
  double loss_sum = 0;
  double samples = 0;
  double seconds = 0;
  double last_lr = 0;

  // With a function as the schedule: `schedule_mark` of each step so far, added up.
  double schedule_marks = 0;

  // With early stopping.
  Index best_epoch = 0;
  TensorMap best_weights;

  TensorMap to_tensors() const;
  static Progress from_tensors(const TensorMap& tensors);
};

// A function cannot be saved, but the factors that it gave can be compared. Each step has a weight
// of its own, so that the same factors in another order add up to something else.
inline double schedule_mark(Index step, double factor) {
  return RandomStream().uniform(step) * factor;
}

}  // namespace gradus
