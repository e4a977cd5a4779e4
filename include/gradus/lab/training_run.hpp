#pragma once

#include "gradus/lab/instrument_options.hpp"
#include "gradus/lab/observer.hpp"
#include "gradus/lab/recipe.hpp"

namespace gradus::lab {

struct TrainingRun {
  /// With no epochs, the run holds out a tenth of the rows and keeps the weights that do best on
  /// them. It stops when their loss stops falling, or at the end of its schedule.
  Recipe recipe = {};
  std::string optimizer = {};  ///< empty for Adam, with options that suit the model
  std::optional<Index> patience = {};
  std::optional<Index> max_steps = {};
  std::string out = {};  ///< empty for a fresh folder under runs/
  bool resume = false;
  InstrumentOptions instruments = {};
  Replicas* replicas = nullptr;  ///< to share each batch with; only the first writes and reports

  /// Throws for a mistake that shows without any data.
  void check() const;
};

struct TrainingOutcome {
  std::string folder;
  FitResult fit;
  std::string instruments;  ///< the watched weight's steps, and the files that hold the rest
  Assessment test;          ///< of the weights that were kept
  std::optional<Assessment> validation;
  std::string caution;  ///< as in `Setup`
};

/// What `gradus train` does. It writes metrics.csv, model.safetensors, checkpoint.safetensors and
/// report.html, and never overwrites another run's.
TrainingOutcome run_training(const Task& task, const TrainingRun& run, Observer& observer);

/// The outcome's scores, as names and values.
std::vector<std::vector<std::string>> scores_of(const TrainingOutcome& outcome);

/// "epoch 3: train loss 0.3412, test loss 0.3710, test accuracy 0.8671"
std::string to_text(const EpochReport& report);

}  // namespace gradus::lab
