#pragma once

#include <span>

#include "gradus/formats/schema.hpp"
#include "gradus/formats/table.hpp"

namespace gradus {

using RowList = std::span<const Index>;  // positions in the table

// A column as it is used: as numbers, or as names of categories.
class Variable {
 public:
  // As numbers, it must hold nothing else; the error names the cell.
  Variable(const Table& table, const Column& column, bool is_text, bool match_case);

  const Column& column() const { return *column_; }
  bool is_text() const { return !identities_.empty(); }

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

  // The mean and deviation of the numbers among these rows.
  Scale scale(RowList rows) const;

 private:
  bool is_word(Index row) const;

  const Column* column_;
  std::vector<std::uint64_t> identities_;  // for text
};

// False for a column of numbers, even with a few mistyped cells among them.
bool holds_text(const Column& column);

// Whether its values only tell the rows apart: distinct text, or consecutive integers.
bool is_identifier(const Table& table, const Variable& variable);

// Says which spellings count as one, if any do.
void note_spellings(const Variable& variable, std::span<const Variable::Level> levels,
                    Notes& notes);

// For a message.
std::string column_names(const Table& table);

}  // namespace gradus
