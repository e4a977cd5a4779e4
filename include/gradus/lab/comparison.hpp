#pragma once

#include "gradus/lab/observer.hpp"
#include "gradus/lab/ranks.hpp"
#include "gradus/lab/recipe.hpp"

namespace gradus::lab {

struct Comparison {
  /// By default the `mlp` trains for 5 epochs or 100 steps, whichever is more, with a tenth of the
  /// rows held out for validation.
  Recipe recipe = {};
  std::vector<std::string> optimizers = {
      "sgd",        "adam",       "rmsprop", "adagrad", "rmsprop-variant",
      "sc-adagrad", "sc-rmsprop", "lpsgd",   "lpsgdm"};
  Index seeds = 1;  ///< counted from the recipe's; each gives every rule the same start and batches

  /// Values to try, by option: {{"lr", {0.1, 0.01}}, {"p_max", {2, 6}}}. An optimizer is tried at
  /// every combination of those that it has and its text does not give.
  std::map<std::string, std::vector<double>> grids = {};

  std::string out = {};    ///< empty for a fresh folder under runs/
  bool resume = false;     ///< lets a finished comparison grow; an unfinished one always goes on
  Ranks* ranks = nullptr;  ///< to spread the runs over

  /// Throws for a mistake that shows without any data.
  void check() const;
};

/// What one run measured. A score is the accuracy, or for regression the RMSE, after the last
/// epoch. It is NaN if the run diverged.
struct TrialResult {
  bool diverged = false;
  std::vector<EpochReport> history = {};
  double validation_score = NAN;
  Estimate test_score = {};
  double test_r2 = NAN;
  std::vector<double> test_groups = {};  ///< as in `Assessment`
  Index threads = 1;
  Index state_bytes = 0;  ///< that the optimizer keeps beside the weights and their gradients
};

/// One training run of a comparison.
struct Trial {
  std::string optimizer;                ///< as it was asked for
  std::map<std::string, double> tuned;  ///< the values that it took from the grids
  std::string options;                  ///< with every option resolved
  double lr = 0;
  std::uint64_t seed = 0;
  bool finished = false;
  TrialResult result = {};
  optim::Traits traits = {};
};

struct ComparisonOutcome {
  std::string folder;
  std::vector<Trial> trials;
  std::string summary;  ///< tables, and how to read them
};

/// What `gradus compare` does. It writes results.csv, report.html, and a record of each finished
/// run. Only the first rank writes, and gets an outcome.
ComparisonOutcome run_comparison(const Task& task, const Comparison& comparison,
                                 Observer& observer);

}  // namespace gradus::lab
