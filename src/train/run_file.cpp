#include "train/run_file.hpp"

#include <cmath>
#include <filesystem>
#include <fstream>

#include "gradus/io/atomic_file.hpp"
#include "train/settings.hpp"

namespace gradus {
namespace {

constexpr auto longest_unsaved = std::chrono::minutes(1);
constexpr int work_per_save = 50;  // an epoch's checkpoint waits until it would cost at most 2%

// A function that differs only in steps still to come passes: the run is then what it would have
// been with that function from the start.
void check_same_factors(const optim::Schedule& schedule, const Progress& progress) {
  constexpr double rounding = 1e-7;  // another machine's cos or pow, even in float
  double marks = 0;
  for (Index step = 0; step < progress.step; ++step) {
    marks += schedule_mark(step, schedule.factor(step));
  }
  throw_unless(std::abs(marks - progress.schedule_marks) <= rounding * marks,
               "the schedule's function gave other factors for the ", progress.step,
               " steps so far");
}

}  // namespace

RunFile::RunFile(const Checkpoint& state, const Dataset& train, const FitOptions& options,
                 Replicas& replicas)
    : state_(state),
      options_(options),
      replicas_(replicas),
      is_written_(replicas.is_first() && !options.checkpoint.empty()) {
  if (is_written_ || replicas.count() > 1) {  // they take a pass over the data
    state_.settings = run_settings(options, train);
  }
}

// The other replicas may be on machines that cannot see the file, so the first sends it to them.
std::optional<Progress> RunFile::open(Index epoch_steps) {
  const std::string& path = options_.checkpoint;
  throw_unless(is_written_ || !options_.resume || !replicas_.is_first(),
               "fit: resume needs a checkpoint's path");
  if (is_written_) {
    const AtomicFile never_committed(path);  // fails now, and not after an epoch
  }
  std::optional<Progress> progress;
  std::string contents;
  std::error_code error;
  if (is_written_ && std::filesystem::exists(path, error)) {
    throw_unless(options_.resume, "fit: the checkpoint '", path,
                 "' exists; resume from it, or choose another path");
    progress = resume(read_tensor_file(path), epoch_steps);
    if (replicas_.count() > 1) {
      std::ifstream file(path, std::ios::binary);
      contents.assign(std::istreambuf_iterator<char>(file), {});
    }
  }
  contents = replicas_.from_first(std::move(contents));
  if (!replicas_.is_first() && !contents.empty()) {
    progress = resume(read_tensor_file(std::as_bytes(std::span(contents))), epoch_steps);
  }
  return progress;
}

Progress RunFile::resume(const TensorFile& file, Index epoch_steps) {
  Progress progress;
  restore_checkpoint(file, options_.checkpoint, state_, [&](const TensorMap& extra) {
    progress = Progress::from_tensors(extra);
    throw_unless(options_.epochs >= progress.planned_epochs, "epochs was ", progress.planned_epochs,
                 ", and is now ", options_.epochs, "; it can only grow");
    throw_unless(progress.step / epoch_steps == std::ssize(progress.history),
                 "its step does not fit its history");
    if (progress.best_epoch > 0) {
      check_matching_tensors("its best weights do not match the model", state_.model.state_dict(),
                             progress.best_weights);
    }
    if (options_.schedule.factor) {
      check_same_factors(options_.schedule, progress);
    }
  });
  return progress;
}

bool RunFile::is_overdue(Clock::time_point now) const {
  return now - saved_at_ > longest_unsaved;
}

bool RunFile::is_worth_saving() const {
  return Clock::now() - saved_at_ > work_per_save * save_cost_;
}

void RunFile::save(const Progress& progress, Clock::time_point start) {
  if (options_.before_saving) {
    options_.before_saving();
  }
  save_checkpoint(options_.checkpoint, state_, progress.to_tensors());
  saved_at_ = Clock::now();
  save_cost_ = saved_at_ - start;
}

}  // namespace gradus
