#pragma once

#include "formats/variable.hpp"

// From the columns of a table to a model's inputs.
namespace gradus {

Feature fit_feature(const Variable& variable, RowList training_rows, Notes& notes);

// The column for one of the schema's names: by that name, or by position if either side has none.
// Null if there is no such column.
const Column* find_column(const Table& table, const Schema& schema, const std::string& name);

// The table's column for each of the schema's features.
std::vector<Variable> match_features(const Table& table, const Schema& schema, Notes& notes);

// [rows, inputs], in f32. The notes count the missing and the unseen values.
Tensor encode(const Table& table, std::span<const Variable> variables, const Schema& schema,
              RowList rows, Notes& notes);

}  // namespace gradus
