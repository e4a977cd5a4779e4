// From a table to a task: choose the target and the inputs, split the rows, and only then measure
// the columns, on the training rows.
#include "formats/table_task.hpp"

#include <algorithm>
#include <set>

#include "formats/column_kind.hpp"
#include "formats/encoder.hpp"
#include "formats/features.hpp"
#include "formats/matching.hpp"
#include "formats/message_text.hpp"
#include "formats/readers.hpp"
#include "formats/remarks.hpp"
#include "formats/table_split.hpp"
#include "gradus/ops/create.hpp"

namespace gradus {
namespace {

using ColumnSet = std::set<const Column*>;

// By its name, or else by its number from 1.
const Column& named_column(const Table& table, const std::string& name, const char* option) {
  if (const Column* column = table.find(name)) {
    return *column;
  }
  const double number = to_number(name, '.').value_or(Number{0}).value;
  throw_unless(
      number >= 1 && number <= static_cast<double>(table.columns.size()) && is_whole(number),
      option, " names ", shown(name), ", but the columns are ", column_names(table));
  return table.columns[static_cast<Index>(number) - 1];
}

ColumnSet named_columns(const Table& table, const std::vector<std::string>& names,
                        const char* option) {
  ColumnSet columns;
  for (const std::string& name : names) {
    // "a,b" is two columns, unless one has that very name.
    for (const std::string& part : table.find(name) ? std::vector{name} : split_text(name, ',')) {
      columns.insert(&named_column(table, part, option));
    }
  }
  return columns;
}

class TaskBuilder {
 public:
  TaskBuilder(const Table& table, const DataOptions& options, const Preparation& preparation)
      : table_(table),
        options_(options),
        preparation_(preparation),
        ignored_(named_columns(table, options.ignore, "--ignore")),
        kept_(named_columns(table, options.keep, "--keep")),
        categorical_(named_columns(table, options.categorical, "--categorical")),
        trained_target_(options.schema ? find_target(table, *options.schema) : nullptr),
        schema_{.named = table.has_header,
                .match_case = options.schema ? options.schema->match_case : options.match_case,
                .missing = table.options.missing},
        notes_(table.notes),
        target_(choose_target()) {}

  Task build() {
    describe_target();
    Variables variables =
        options_.schema ? match_trained_inputs(*options_.schema) : choose_inputs();
    Variables columns = variables;
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
    const Parts parts = split_rows(columns);
    fit(variables, picked(target_.rows(), parts.train));

    Encoder encoder(table_, variables, schema_);
    const Dataset all(encoder.encode(target_.rows()), target_.encode(schema_));
    encoder.add_notes(notes_);
    note_giveaway(target_, columns, notes_);
    if (options_.split_by.empty() && options_.test.empty()) {
      note_time_order(target_, schema_, columns, notes_);
    }
    Task task{"table", all.subset(parts.train), all.subset(parts.test), schema_};
    if (!parts.validation.empty()) {
      task.validation = all.subset(parts.validation);
    }
    task.notes = notes_;
    task.test_origins = origins_of(table_, picked(target_.rows(), parts.test));
    return task;
  }

 private:
  // Positions in the target's rows.
  struct Parts {
    std::vector<Index> train, validation = {}, test = {};
  };

  Reading reading_of(const Column& column) const {
    return categorical_.contains(&column)
               ? as_categories(table_, column, schema_.match_case, preparation_.coding)
               : choose_reading(table_, column, schema_.match_case, preparation_.coding);
  }

  const Column& target_column() const {
    throw_unless(
        table_.columns.size() > 1,
        "it has only one column; cells must be separated by commas, semicolons, tabs, spaces or |");
    if (!options_.target.empty()) {
      return named_column(table_, options_.target, "--target");
    }
    if (trained_target_ != nullptr) {
      return *trained_target_;
    }
    for (auto column = table_.columns.rbegin(); column != table_.columns.rend(); ++column) {
      if (!ignored_.contains(&*column) && reading_of(*column).kind != ColumnKind::dates) {
        return *column;
      }
    }
    throw_error("every column holds dates or is ignored; name the target with --target");
  }

  Target choose_target() const {
    const Column& column = target_column();
    throw_unless(!ignored_.contains(&column), shown(column.name),
                 " is the target, so --ignore cannot name it");
    const bool is_text =
        options_.kind != TaskKind::regression &&
        (categorical_.contains(&column) || holds_categories(column, preparation_.coding));
    if (!is_text) {
      return {table_, column, Reading()};
    }
    Reading reading = as_categories(table_, column, schema_.match_case, preparation_.coding);
    reading.keeps_na |= &column == trained_target_ && target_reading(*options_.schema).keeps_na;
    return {table_, column, reading};
  }

  // Whether a trained model predicts this very column.
  bool has_trained_target() const { return trained_target_ == &target_.variable().column(); }

  TaskKind choose_kind() const {
    if (options_.schema && has_trained_target() && !target_.variable().is_text()) {
      return options_.kind.value_or(options_.schema->is_regression() ? TaskKind::regression
                                                                     : TaskKind::classification);
    }
    return options_.kind.value_or(target_.natural_kind());
  }

  void describe_target() {
    schema_.target = target_.variable().column().name;
    const bool classifies = choose_kind() == TaskKind::classification;
    notes_.push_back(concat_text(
        "target: ", shown(schema_.target), classifies ? ", as classes" : ", by regression",
        target_.variable().is_text() ? ""
        : classifies                 ? " (or --task regression)"
                                     : " (or --task classification)",
        options_.target.empty() ? "; --target may name any of " + column_names(table_) : ""));
    target_.note_dropped(notes_);
    note_kept_na(target_.variable());
    if (classifies) {
      schema_.class_names = target_.class_names(notes_);
      throw_unless(schema_.outputs() > 1 || options_.schema, "the target, ", shown(schema_.target),
                   ", is the same in every row; name another with --target");
    }
  }

  void note_kept_na(const Variable& variable) {
    if (variable.reading().keeps_na && !table_.options.missing) {
      notes_.push_back(concat_text("codes: in ", shown(variable.column().name),
                                   ", NA is a value like the others (or give --missing NA)"));
    }
  }

  Variables choose_inputs() {
    Variables inputs;
    std::vector<std::string> left_out;
    for (const Column& column : table_.columns) {
      schema_.columns.push_back(column.name);
      if (&column == &target_.variable().column() || ignored_.contains(&column)) {
        continue;
      }
      Variable variable(table_, column, reading_of(column));
      const auto is_present = [&](Index row) { return variable.identity(row) != missing_identity; };
      if (std::none_of(target_.rows().begin(), target_.rows().end(), is_present)) {
        left_out.push_back(shown(column.name) + " (empty)");
      } else if (!kept_.contains(&column) && is_identifier(table_, variable)) {
        left_out.push_back(shown(column.name) + " (an identifier; --keep uses it)");
      } else {
        note_kept_na(variable);
        inputs.push_back(std::make_shared<Variable>(std::move(variable)));
      }
    }
    if (!left_out.empty()) {
      notes_.push_back("left out: " + short_list(left_out));
    }
    throw_unless(!inputs.empty(), "no column is left to learn from",
                 left_out.empty() ? "" : ", without ", short_list(left_out));
    return inputs;
  }

  Variables match_trained_inputs(const Schema& trained) {
    Variables inputs = match_features(table_, trained, notes_);
    for (const auto& input : inputs) {
      const Column* column = &input->column();
      throw_unless(column != &target_.variable().column() && !ignored_.contains(column),
                   shown(column->name),
                   " is an input of the --init model, so it cannot be the target or be ignored");
    }
    schema_.features = trained.features;
    schema_.named = trained.named;
    schema_.columns = trained.columns;
    schema_.target = has_trained_target() ? trained.target : schema_.target;
    return inputs;
  }

  RowSplitter splitter(const Variables& inputs) {
    if (options_.split_by.empty()) {
      return {target_, schema_, inputs, preparation_.coding};
    }
    const Column& time = named_column(table_, options_.split_by, "--split-by");
    notes_.push_back("split: the rows that are held out come last in " + shown(time.name));
    return {table_, target_,
            Variable(table_, time, choose_reading(table_, time, false, Coding::plain))};
  }

  Parts split_rows(const Variables& inputs) {
    const RowSplitter rows = splitter(inputs);
    Parts parts{arange(std::ssize(target_.rows())).to_vector<Index>()};
    const auto set_aside = [&](std::vector<Index>& part, double share) {
      SplitPositions split = rows.split(parts.train, share);
      parts.train = std::move(split.kept);
      part = std::move(split.held_out);
    };
    if (options_.test.empty()) {
      set_aside(parts.test, test_share);
      if (const Index shared = rows.count_shared({parts.train, parts.test}); shared > 0) {
        notes_.push_back(concat_text("repeats: ", shared,
                                     " of the test rows have the inputs of a "
                                     "training row, since those are common in this table"));
      }
    }
    // Format 1 measured the columns first, and then picked validation rows from the coded ones.
    if (preparation_.validation > 0 && preparation_.coding != Coding::format_1) {
      set_aside(parts.validation, preparation_.validation);
    }
    return parts;
  }

  // Afterwards there is a variable for each feature.
  void fit(Variables& variables, RowList training_rows) {
    const auto& trained = options_.schema;
    if (schema_.is_regression()) {
      schema_.target_scale =
          trained && has_trained_target() && trained->is_regression()
              ? trained->target_scale
              : scale_of(target_.variable().numbers_in(training_rows), schema_.target);
    }
    if (!trained) {
      FittedFeatures fitted = fit_features(variables, training_rows, preparation_.coding, notes_);
      throw_unless(!fitted.features.empty(), "no column is left to learn from; ", notes_.back());
      schema_.features = std::move(fitted.features);
      variables = std::move(fitted.variables);
    }
    note_features(schema_.features, notes_);
  }

  const Table& table_;
  const DataOptions& options_;
  Preparation preparation_;
  ColumnSet ignored_, kept_, categorical_;
  const Column* trained_target_;
  Schema schema_;
  Notes notes_;
  Target target_;
};

void add_test_table(Task& task, const Table& table) {
  const Schema& schema = task.schema;
  Notes notes = table.notes;
  Encoder encoder(table, match_features(table, schema, notes), schema);
  const Column* column = find_target(table, schema);
  throw_unless(column != nullptr, "it lacks the target, ", shown(schema.target),
               "; for rows with no answers, use 'gradus predict'");
  const Target target(table, *column, target_reading(schema));
  target.note_dropped(notes);
  task.test = {encoder.encode(target.rows()), target.encode(schema)};
  task.test_origins = origins_of(table, target.rows());
  encoder.add_notes(notes);
  for (const std::string& note : notes) {
    task.notes.push_back("test table, " + note);
  }
}

}  // namespace

Task TableTasks::make(const Preparation& preparation) {
  Task task = TaskBuilder(table_, options_, preparation).build();
  if (!options_.test.empty()) {
    try {
      if (!test_) {
        test_ = read_table_for(options_.test, options_.table, task.schema);
      }
      add_test_table(task, *test_);
    } catch (const Error& error) {
      throw_error("its test table '", options_.test, "': ", error.what());
    }
  }
  return task;
}

Origins origins_of(const Table& table, std::span<const Index> rows) {
  Origins origins{"row"};
  for (const Index row : rows) {
    origins.names.push_back(to_text(table.row_numbers[row]));
  }
  return origins;
}

}  // namespace gradus
