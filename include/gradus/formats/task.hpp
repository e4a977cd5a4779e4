#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gradus/formats/schema.hpp"
#include "gradus/formats/table.hpp"
#include "gradus/train/dataset.hpp"

namespace gradus {

/// Where each of some samples came from.
struct Origins {
  std::string kind = "sample";          ///< or "row", or "file"
  std::vector<std::string> names = {};  ///< none where they are just counted from 1

  std::string operator[](Index i) const { return names.empty() ? to_text(i + 1) : names[i]; }
};

/// Something to learn: samples to train on, samples to test on, and what they mean.
struct Task {
  std::string name;
  Dataset train;
  Dataset test;
  Schema schema;
  std::optional<Dataset> validation = {};  ///< if the data brings its own
  Origins test_origins = {};
  Notes notes = {};

  Index outputs() const { return schema.outputs(); }
};

enum class TaskKind { classification, regression };

struct DataOptions {
  std::string test = {};  ///< a second table or image folder; by default a fifth is held out

  // For tables.

  std::string target = {};                    ///< by default the last column
  std::optional<TaskKind> kind = {};          ///< by default, whichever suits the target
  std::vector<std::string> ignore = {};       ///< columns to leave out
  std::vector<std::string> keep = {};         ///< columns to use though they look like identifiers
  std::vector<std::string> categorical = {};  ///< columns whose numbers are names of categories
  bool match_case = false;
  TableOptions table = {};

  /// For image folders: the side of the square that each is cropped and scaled to.
  std::optional<Index> size = {};

  /// That of a trained model. The inputs are prepared as its were, and its order of classes is kept
  /// unless the data has a class that it lacks.
  std::optional<Schema> schema = {};
};

/// A task by name ("fashion-mnist", "spirals"), or from a path: a table, or a folder of images, of
/// CIFAR's binary files, or of IDX or .npy arrays.
Task load_task(const std::string& name_or_path, const DataOptions& options = {});

/// A task from a table that is already in memory.
Task make_task(const Table& table, const DataOptions& options = {});

/// The names that `load_task` knows, each with a line about it.
std::vector<std::vector<std::string>> task_help();

}  // namespace gradus
