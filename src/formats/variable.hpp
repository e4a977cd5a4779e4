#pragma once

#include <memory>
#include <span>

#include "formats/cell_text.hpp"
#include "formats/dates.hpp"
#include "gradus/formats/schema.hpp"
#include "gradus/formats/table.hpp"

namespace gradus {

using RowList = std::span<const Index>;  // positions in the table

// `values[i]` for each i of `positions`.
template <class Value>
std::vector<Value> picked(const std::vector<Value>& values, RowList positions) {
  std::vector<Value> chosen;
  chosen.reserve(positions.size());
  for (const Index position : positions) {
    chosen.push_back(values[position]);
  }
  return chosen;
}

enum class ColumnKind { numbers, categories, dates, sentences };

// How the cells of a column are to be understood.
struct Reading {
  ColumnKind kind = ColumnKind::numbers;
  Spelling spelling = {};
  bool keeps_na = false;               // whether NA is a category, and no missing value
  std::optional<bool> day_first = {};  // for dates, if the column cannot tell
};

// A column as it is used.
class Variable {
 public:
  // As numbers or dates, it must hold nothing else; the error names the cell.
  Variable(const Table& table, const Column& column, const Reading& reading);

  const Column& column() const { return *column_; }
  const Reading& reading() const { return reading_; }
  ColumnKind kind() const { return reading_.kind; }
  bool is_text() const {
    return kind() == ColumnKind::categories || kind() == ColumnKind::sentences;
  }

  // For each row of the table, or for some. A date is in days since 1970.
  const std::vector<double>& numbers() const {
    return kind() == ColumnKind::dates ? dates_.days : column_->numbers;
  }
  std::vector<double> numbers_in(RowList rows) const { return picked(numbers(), rows); }

  // Equal for equal values, and `missing_identity` for none.
  std::uint64_t identity(Index row) const;

  // The value as it is stored and shown; empty if it is missing.
  std::string label(Index row) const;

  struct Level {
    std::uint64_t identity;
    std::string label;  // its commonest spelling
    Index count;
    std::vector<std::string> other_spellings;
  };

  // The `most` commonest values among these rows, in order of their count.
  std::vector<Level> levels(RowList rows, Index most) const;

 private:
  bool is_word(Index row) const;
  std::uint64_t identify(const Table& table, Index row) const;

  const Column* column_;
  Reading reading_;
  std::vector<std::uint64_t> identities_;  // for text
  Dates dates_;
};

// The variable of each feature. The parts of a date share one.
using Variables = std::vector<std::shared_ptr<const Variable>>;

// The rows that hold neither a number nor anything that could stand for a gap among numbers.
std::vector<Index> real_words(const Column& column);

// The mean and deviation of those that are not NaN. The error for too large ones has the `name`.
Scale scale_of(std::span<const double> numbers, const std::string& name);

Index count_distinct(std::vector<std::uint64_t> identities);

// Says which spellings count as one, if any do.
void note_spellings(const Variable& variable, std::span<const Variable::Level> levels,
                    Notes& notes);

// For a message.
std::string column_names(const Table& table);

}  // namespace gradus
