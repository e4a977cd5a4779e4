#pragma once

#include "gradus/formats/task.hpp"
#include "gradus/lab/seen_rows.hpp"

namespace gradus::lab {

struct UnseenTask {
  Task task;
  std::string caution;  // why its scores may still be too good; empty if there is no such reason
};

// `prepare`, for a run whose starting weights have been trained on the `seen` rows. Those would
// flatter the weights, so they are neither validation nor test rows. The notes say what was done.
// If too few validation rows are left, test rows replace them, or none unless it
// `needs_validation`.
UnseenTask prepare_unseen(const Task& task, const Preparation& preparation, const SeenRows& seen,
                          bool needs_validation);

}  // namespace gradus::lab
