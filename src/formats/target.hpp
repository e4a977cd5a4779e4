#pragma once

#include "formats/variable.hpp"
#include "gradus/formats/task.hpp"

namespace gradus {

// The column to predict, in the rows that have a value for it.
class Target {
 public:
  Target(const Table& table, const Column& column, const Reading& reading);

  const Variable& variable() const { return variable_; }
  const std::vector<Index>& rows() const { return rows_; }

  // Classes for text, or for a few whole numbers.
  TaskKind natural_kind() const;

  // Numbers in their order, and then words in theirs. The notes count each.
  std::vector<std::string> class_names(Notes& notes) const;

  // For each of `rows()`, the class's position, or the scaled value.
  Tensor encode(const Schema& schema) const;

  // For each of `rows()`, the group that a split must keep its share of: the class, or for
  // regression, a range of values.
  std::vector<Index> strata(const Schema& schema) const;

  void note_dropped(Notes& notes) const;

 private:
  const Table& table_;
  Variable variable_;
  std::vector<Index> rows_;
};

}  // namespace gradus
