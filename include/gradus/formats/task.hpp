#pragma once

#include <memory>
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
  Origins subset(std::span<const Index> positions) const;
};

struct TaskSource;

/// Something to learn: samples to train on, samples to test on, and what they mean.
struct Task {
  std::string name;
  Dataset train;
  Dataset test;
  Schema schema;
  std::optional<Dataset> validation = {};  ///< if the data brings its own
  Origins test_origins = {};
  Notes notes = {};
  std::shared_ptr<const TaskSource> source = {};  ///< what `prepare` starts again from

  Index outputs() const { return schema.outputs(); }
};

enum class TaskKind { classification, regression };

/// How a table's columns become inputs.
enum class Coding {
  plain,     ///< One standardised input for a number, and the 100 commonest categories
  fine,      ///< Also bins for each number, and categories by how much there is to learn them from
  format_1,  ///< The inputs and splits that a checkpoint of format 1 needs in order to go on
};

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

  /// For tables: a column of dates or numbers. Its last rows are held out, as in a forecast.
  std::string split_by = {};

  Coding coding = Coding::plain;
};

struct Preparation {
  double validation = 0;  ///< the share of the training rows to hold out
  Coding coding = Coding::plain;
};

/// A task by name ("fashion-mnist", "spirals"), or from a path: a table, or a folder of images, of
/// CIFAR's binary files, or of IDX or .npy arrays.
Task load_task(const std::string& name_or_path, const DataOptions& options = {});

/// A task from a table that is already in memory.
Task make_task(Table table, const DataOptions& options = {});

/// Whether the task was made from a table, and its samples and schema are still as they were then.
bool can_code_anew(const Task& task);

/// The task with its validation rows set aside. If `can_code_anew`, its
/// columns are measured and coded anew, on the remaining training rows alone.
Task prepare(const Task& task, const Preparation& preparation);

/// The names that `load_task` knows, each with a line about it.
std::vector<std::vector<std::string>> task_help();

}  // namespace gradus
