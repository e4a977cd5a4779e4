#pragma once

#include <optional>
#include <string>

#include "gradus/formats/task.hpp"
#include "gradus/lab/assessment.hpp"
#include "gradus/lab/seen_rows.hpp"
#include "gradus/nn/sequential.hpp"
#include "gradus/train/fit.hpp"

namespace gradus::lab {

/// How to train, apart from the optimizer: what `gradus train` and `gradus compare` share.
struct Recipe {
  std::string model = {};  ///< empty for one that suits the data
  std::optional<Index> epochs = {};
  std::optional<Index> batch_size = {};  ///< by default 128
  std::string schedule = {};             ///< empty for one that suits the run
  std::uint64_t seed = 0;
  bool shuffle = true;
  std::string init = {};                  ///< a file of weights to start from
  std::optional<double> validation = {};  ///< the share of the training rows to hold out
  bool normalize = false;
  Augmentation augmentation = {};
  double label_smoothing = 0;
  Index micro_batches = 1;
  double clip_norm = 0;
  double clip_value = 0;
  std::optional<Coding> coding = {};  ///< of a table; by default fine for the model `tabular`

  /// Throws for a mistake in the model, the schedule or `optimizer` that shows without any data.
  void check(const std::string& optimizer) const;
};

/// `load_task`, with the preprocessing and the class order of the recipe's `init` model, if any.
Task load_task_for(const Recipe& recipe, const std::string& name_or_path, DataOptions options = {});

/// A recipe applied to a task: the rows are split, and the choices are made.
struct Setup {
  /// Where the recipe has no epochs or no validation share, these defaults stand in. Rows that the
  /// `init` weights were trained on never validate. If it `needs_validation`, test rows then do.
  Setup(const Task& task, Recipe given, Index default_epochs, double default_validation,
        bool needs_validation = false);

  /// The model with its starting weights. It reseeds the calling thread's random numbers.
  nn::Sequential make_model(std::uint64_t seed) const;

  optim::RunLength length() const;

  /// On a small data set an epoch is a step or two, so a length in epochs alone would be too short.
  Index epochs_covering(Index least_epochs, Index least_steps) const;

  const Dataset& test() const;

  /// The model's scores on the test or the validation set.
  Assessment assess(nn::Module& model, const Dataset& data) const;

  /// The choices, as names and values.
  std::vector<std::vector<std::string>> facts() const;

  Recipe recipe;  ///< with the model and the coding filled in
  std::string data_name;
  Notes data_notes;
  Schema schema;
  Dataset train;
  Origins test_origins;
  FitOptions fit;  ///< with the validation and test sets
  TensorMap initial_weights;
  bool new_last_layer = false;  ///< because that of the `init` model predicts something else
  SeenRows seen;                ///< by the initial weights
  std::string caution;          ///< why those may make the scores too good; usually empty
};

}  // namespace gradus::lab
