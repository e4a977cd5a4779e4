#include "formats/variable.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "formats/codes.hpp"
#include "formats/message_text.hpp"
#include "gradus/runtime/parallel.hpp"

namespace gradus {
namespace {

// The same for every locale.
std::string number_label(double number) {
  if (std::isnan(number)) {
    return "";
  }
  return is_whole(number) ? fixed_text(number, 0) : to_text(number);
}

}  // namespace

std::vector<Index> real_words(const Column& column) {
  std::vector<Index> rows;
  std::copy_if(column.words.begin(), column.words.end(), std::back_inserter(rows),
               [&](Index row) { return !is_placeholder(column.cells[row]); });
  return rows;
}

Variable::Variable(const Table& table, const Column& column, const Reading& reading)
    : column_(&column), reading_(reading) {
  if (is_text()) {
    identities_.resize(table.rows());
    parallel_chunks(table.rows(), rows_per_task, cost_of_a_cell, [&](Index first, Index count) {
      for (Index row = first; row < first + count; ++row) {
        identities_[row] = identify(table, row);
      }
    });
  } else if (kind() == ColumnKind::dates) {
    dates_ = read_dates(table, column, reading.day_first);
    reading_.day_first = dates_.day_first;
  } else {
    throw_unless(column.doubt.empty(), column.doubt);
    if (const std::vector<Index> words = real_words(column); !words.empty()) {
      throw_error(table.place(words[0], column), ": ", shown(column.cells[words[0]]),
                  " is not a number, in a column of numbers",
                  words.size() > 1 ? concat_text(" (nor are ", words.size() - 1, " more)") : "",
                  ". Mend or empty the cell, name it with --missing, or train with the column as "
                  "--categorical or --ignore");
    }
  }
}

// As a category, "5 stars" is a word, unit and all.
bool Variable::is_word(Index row) const {
  return is_text() && column_->cells.size() > 0 &&
         (std::isnan(column_->numbers[row]) || !column_->unit.empty() || reading_.spelling.codes);
}

std::uint64_t Variable::identify(const Table& table, Index row) const {
  if (is_word(row)) {
    const std::string_view cell = column_->cells[row];
    const bool is_value = !table.is_missing(cell) || (reading_.keeps_na && is_na(cell));
    return is_value ? identity_of(cell, reading_.spelling) : missing_identity;
  }
  const double number = column_->numbers[row];
  return reading_.spelling.codes ? identity_of(number_label(number), reading_.spelling)
                                 : identity_of(number);
}

std::uint64_t Variable::identity(Index row) const {
  return is_text() ? identities_[row] : identity_of(numbers()[row]);
}

// Digits stay as they are, as in "007".
std::string Variable::label(Index row) const {
  if (identity(row) == missing_identity) {
    return "";
  }
  const bool is_as_written =
      is_word(row) || (column_->cells.size() > 0 && is_digits(column_->cells[row]));
  return is_as_written ? std::string(column_->cells[row]) : number_label(column_->numbers[row]);
}

std::vector<Variable::Level> Variable::levels(RowList rows, Index most) const {
  // Ties go to the value that comes first, so that the order does not depend on any spelling.
  std::vector<Level> found;
  std::unordered_map<std::uint64_t, Index> positions;
  for (const Index row : rows) {
    const auto [entry, is_new] = positions.try_emplace(identity(row), found.size());
    if (is_new) {
      found.push_back({identity(row)});
    }
    ++found[entry->second].count;
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const Level& a, const Level& b) { return a.count > b.count; });
  found.resize(std::min<Index>(std::ssize(found), most));

  std::unordered_map<std::uint64_t, std::map<std::string, Index>> spellings;
  for (const Level& level : found) {
    spellings[level.identity];
  }
  for (const Index row : rows) {
    if (const auto entry = spellings.find(identity(row)); entry != spellings.end()) {
      ++entry->second[label(row)];
    }
  }
  for (Level& level : found) {
    const auto& counts = spellings[level.identity];
    level.label = std::max_element(counts.begin(), counts.end(), [](const auto& a, const auto& b) {
                    return a.second < b.second;
                  })->first;
    for (const auto& [spelling, count] : counts) {
      if (spelling != level.label) {
        level.other_spellings.push_back(spelling);
      }
    }
  }
  return found;
}

Scale scale_of(std::span<const double> numbers, const std::string& name) {
  // Distances from a first value stay small, so the sums lose no digits.
  double origin = NAN;
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (const double number : numbers) {
    if (!std::isnan(number)) {
      origin = count == 0 ? number : origin;
      count += 1;
      sum += number - origin;
      squares += (number - origin) * (number - origin);
    }
  }
  throw_unless(std::isfinite(squares), "the numbers in ", shown(name), " are too large");
  if (count == 0) {
    return {};
  }
  const double variance = squares / count - (sum / count) * (sum / count);
  return {origin + sum / count, variance > 0 ? std::sqrt(variance) : 1};
}

Index count_distinct(std::vector<std::uint64_t> identities) {
  std::sort(identities.begin(), identities.end());
  return std::unique(identities.begin(), identities.end()) - identities.begin();
}

void note_spellings(const Variable& variable, std::span<const Variable::Level> levels,
                    Notes& notes) {
  std::vector<std::string> items;
  for (const Variable::Level& level : levels) {
    for (const std::string& spelling : level.other_spellings) {
      items.push_back(shown(spelling) + " as " + shown(level.label));
    }
  }
  if (!items.empty()) {
    notes.push_back(concat_text("spellings: in ", shown(variable.column().name), ", read ",
                                short_list(items), " (--match-case keeps letter cases apart)"));
  }
}

std::string column_names(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) {
    names.push_back(shown(column.name));
  }
  return short_list(names);
}

}  // namespace gradus
