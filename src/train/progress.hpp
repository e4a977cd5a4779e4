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

  // With early stopping.
  Index best_epoch = 0;
  TensorMap best_weights;

  TensorMap to_tensors() const;
  static Progress from_tensors(const TensorMap& tensors);
};

}  // namespace gradus
