#pragma once

#include <optional>

#include "gradus/io/safetensors.hpp"
#include "gradus/optim/probe.hpp"
#include "gradus/optim/scheduler.hpp"
#include "gradus/train/evaluate.hpp"
#include "gradus/train/replicas.hpp"

namespace gradus {

struct StepReport {
  Index step;         ///< taken since the run began, this one included
  Index total_steps;  ///< if nothing ends the run sooner
  Index epoch;        ///< from 1
  double loss;
  double lr;
};

struct EpochReport {
  Index epoch = 0;        ///< from 1; 0 for a run of no steps
  Index step = 0;         ///< at its end
  double train_loss = 0;  ///< the mean over its batches, as they were trained on
  double lr = 0;          ///< of its last step
  double seconds = 0;
  Score validation = {};
  Score test = {};
};

/// The validation score that early stopping follows, as in `{"f1", Monitor::highest}`.
struct Monitor {
  enum Best { lowest, highest };

  Monitor(std::string score, Best which) : name(std::move(score)), best(which) {}

  std::string name;  ///< "loss", "accuracy" or that of a metric
  Best best;
};

struct FitOptions {
  Index epochs = 1;
  Index batch_size = 128;
  bool shuffle = true;

  /// Of the order and the augmentation. With none they follow `manual_seed`, as dropout always
  /// does, and each run has its own. A run that goes on with a used optimizer repeats no order.
  std::optional<std::uint64_t> seed = {};

  optim::Schedule schedule = "constant";  ///< text, or a function of the steps taken alone
  Criterion loss = default_loss;
  std::vector<Metric> metrics = {};  ///< for `validation` and `test`
  Augmentation augmentation = {};

  /// Scored after each epoch. Only `validation` ever steers the run.
  std::optional<Dataset> validation = {};
  std::optional<Dataset> test = {};
  Index scoring_batch_size = 128;

  /// If positive: stop after this many epochs with no better validation score, and end with the
  /// best weights.
  Index patience = 0;
  Monitor monitor = {"loss", Monitor::lowest};

  Index micro_batches = 1;  ///< runs each batch in this many parts and adds up their gradients
  double clip_norm = 0;     ///< 0 for no clipping
  double clip_value = 0;

  /// Ends the run at this step, counted from its very start. Schedules take no notice.
  std::optional<Index> max_steps = {};

  /// A file to save to each epoch or minute, and at the end. With `resume`, the run goes on from
  /// it if it exists; without, its existence is an error.
  std::string checkpoint = {};
  bool resume = false;
  Metadata settings = {};  ///< anything else that a resumed run must keep

  /// Called before each save. If it throws, the run ends and the file is left as it is.
  std::function<void()> before_saving = {};

  /// For data-parallel training. Each replica calls `fit` alike, and takes its share of every
  /// batch. Only the first uses `checkpoint`.
  Replicas* replicas = nullptr;

  /// Each looks on at every step, and must outlive the run: a `Watch`, an `Inspector`, your own.
  std::vector<optim::Probe*> probes = {};

  /// A callback returns whether to go on. After `false`, the run saves its checkpoint and returns.
  std::function<bool(const StepReport&)> on_step = {};
  std::function<bool(const std::vector<EpochReport>& history)> on_epoch = {};
};

enum class FitEnd { all_epochs, no_improvement, max_steps, callback };

struct FitResult {
  FitEnd end = FitEnd::all_epochs;

  /// A report for each epoch, and for the part of one that `max_steps` cut short.
  std::vector<EpochReport> history;

  /// That of the weights which the model now has. Empty if a callback ended the run.
  EpochReport kept;
};

/// Thrown when the loss, the weights or a clipped gradient's norm stop being finite. The last
/// checkpoint is a good one.
class Diverged : public Error {
 public:
  using Error::Error;
};

/// The training loop. It leaves the model in training mode. If the optimizer has averaged weights,
/// they are the ones that it scores, shows to `on_epoch`, and leaves in the model. It calls the
/// model's `forward_all` if there are several inputs or targets, or if the loss takes lists.
FitResult fit(nn::Module& model, optim::Optimizer& optimizer, const Dataset& train,
              const FitOptions& options = {});

}  // namespace gradus
