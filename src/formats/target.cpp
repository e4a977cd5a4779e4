#include "formats/target.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "formats/codes.hpp"
#include "formats/message_text.hpp"
#include "formats/readers.hpp"
#include "gradus/ops/create.hpp"

namespace gradus {
namespace {

constexpr std::size_t most_numbered_classes = 20;
constexpr Index most_ranges = 10;
constexpr Index least_rows_in_a_range = 25;

auto sort_key(const std::string& label) {
  return std::tuple(to_number(label, '.').value_or(Number{INFINITY}).value, folded(label), label);
}

}  // namespace

Target::Target(const Table& table, const Column& column, const Reading& reading)
    : table_(table), variable_(table, column, reading) {
  for (Index row = 0; row < table.rows(); ++row) {
    if (variable_.identity(row) != missing_identity) {
      rows_.push_back(row);
    }
  }
  throw_unless(!rows_.empty(), "the target, ", shown(column.name),
               ", is empty in every row; name another with --target");
}

TaskKind Target::natural_kind() const {
  if (variable_.is_text()) {
    return TaskKind::classification;
  }
  std::set<double> distinct;
  for (const Index row : rows_) {
    const double value = variable_.numbers()[row];
    distinct.insert(value);
    if (!is_whole(value) || distinct.size() > most_numbered_classes) {
      return TaskKind::regression;
    }
  }
  return TaskKind::classification;
}

std::vector<std::string> Target::class_names(Notes& notes) const {
  std::vector<Variable::Level> levels = variable_.levels(rows_, most_classes + 1);
  const std::string target = "the target, " + shown(variable_.column().name);
  throw_unless(std::ssize(levels) <= most_classes, target, ", has more than the limit of ",
               most_classes, " classes; name another with --target");
  throw_unless(levels[0].count > 1, target,
               ", has another value in every row, so there are no classes to learn; name another "
               "with --target",
               variable_.is_text() ? "" : ", or give --task regression");
  std::sort(levels.begin(), levels.end(),
            [](const auto& a, const auto& b) { return sort_key(a.label) < sort_key(b.label); });
  std::vector<std::string> names;
  std::vector<std::string> counts;
  for (const Variable::Level& level : levels) {
    names.push_back(level.label);
    counts.push_back(concat_text(shown(level.label), " (", level.count, ")"));
  }
  notes.push_back("classes: " + short_list(counts));
  note_spellings(variable_, levels, notes);
  return names;
}

Tensor Target::encode(const Schema& schema) const {
  if (schema.is_regression()) {
    std::vector<double> values;
    values.reserve(rows_.size());
    for (const Index row : rows_) {
      values.push_back(schema.target_scale.apply(variable_.numbers()[row]));
    }
    return tensor(values).to(DType::f32);
  }
  const Positions known = positions_of(schema.class_names, variable_.reading().spelling);
  std::vector<Index> labels;
  for (const Index row : rows_) {
    const auto found = known.find(variable_.identity(row));
    if (found == known.end()) {
      throw_error(table_.place(row, variable_.column()), ": the training table has no class ",
                  shown(variable_.label(row)));
    }
    labels.push_back(found->second);
  }
  return tensor(labels);
}

std::vector<Index> Target::strata(const Schema& schema) const {
  if (!schema.is_regression()) {
    return encode(schema).to_vector<Index>();
  }
  const std::vector<double>& numbers = variable_.numbers();
  std::vector<double> sorted = variable_.numbers_in(rows_);
  std::sort(sorted.begin(), sorted.end());
  const Index ranges = std::min(std::ssize(rows_) / least_rows_in_a_range, most_ranges);
  std::vector<double> bounds;
  for (Index i = 1; i < ranges; ++i) {
    bounds.push_back(sorted[i * std::ssize(sorted) / ranges]);
  }
  std::vector<Index> groups;
  groups.reserve(rows_.size());
  for (const Index row : rows_) {
    groups.push_back(std::upper_bound(bounds.begin(), bounds.end(), numbers[row]) - bounds.begin());
  }
  return groups;
}

void Target::note_dropped(Notes& notes) const {
  if (const Index dropped = table_.rows() - std::ssize(rows_); dropped > 0) {
    notes.push_back(concat_text("dropped: ", counted(dropped, "row"),
                                " with no target (--missing sets the words for that)"));
  }
}

}  // namespace gradus
