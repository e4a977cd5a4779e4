#pragma once

#include <chrono>

#include "gradus/train/checkpoint.hpp"
#include "train/progress.hpp"

namespace gradus {

// The checkpoint of a run of `fit`: what is in it, who writes it, and when.
class RunFile {
 public:
  using Clock = std::chrono::steady_clock;

  // All that it is given must outlive it.
  RunFile(const Checkpoint& state, const Dataset& train, const FitOptions& options,
          Replicas& replicas);

  const Checkpoint& state() const { return state_; }

  // Restores the run, if there is one to resume.
  std::optional<Progress> open(Index epoch_steps);

  bool is_written() const { return is_written_; }  // by this replica
  bool is_overdue(Clock::time_point now) const;
  bool is_worth_saving() const;

  // `start` is when the caller began to get ready, which counts towards the cost.
  void save(const Progress& progress, Clock::time_point start);

 private:
  Progress resume(const TensorFile& file, Index epoch_steps);

  Checkpoint state_;
  const FitOptions& options_;
  Replicas& replicas_;
  bool is_written_;
  Clock::time_point saved_at_ = Clock::now();
  Clock::duration save_cost_{};
};

}  // namespace gradus
