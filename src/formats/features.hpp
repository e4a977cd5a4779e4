#pragma once

#include "formats/variable.hpp"

// From the columns of a table to a model's inputs.
namespace gradus {

std::vector<Feature> fit_features(std::span<const Variable> variables, RowList training_rows,
                                  Notes& notes);

// The column that holds the schema's target; null if there is none.
const Column* find_target(const Table& table, const Schema& schema);

// The column for each of the schema's features: by name, or by position if either side has none.
std::vector<Variable> match_features(const Table& table, const Schema& schema, Notes& notes);

// [rows, inputs], in f32. The notes count the missing and the unseen values.
Tensor encode(const Table& table, std::span<const Variable> variables, const Schema& schema,
              RowList rows, Notes& notes);

}  // namespace gradus
