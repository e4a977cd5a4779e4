#pragma once

#include "gradus/lab/observer.hpp"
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
  std::vector<double> lr_grid = {};  ///< tried for each optimizer whose text gives no rate
  std::string out = {};              ///< empty for a fresh folder under runs/

  /// Throws for a mistake that shows without any data.
  void check() const;
};

/// One training run of a comparison.
struct Trial {
  std::string optimizer;  ///< as it was asked for
  std::string options;    ///< with every option resolved
  double lr = 0;
  std::uint64_t seed = 0;
  bool diverged = false;
  std::vector<EpochReport> history = {};
  Assessment test = {};  ///< after the last epoch; empty if it diverged
  Assessment validation = {};
};

struct ComparisonOutcome {
  std::string folder;
  std::vector<Trial> trials;
  std::string summary;  ///< a table, and how to read it
};

/// What `gradus compare` does. It writes results.csv and report.html.
ComparisonOutcome run_comparison(const Task& task, const Comparison& comparison,
                                 Observer& observer);

}  // namespace gradus::lab
