#pragma once

#include "formats/variable.hpp"

// Finding a trained model's columns in another table: by name, or by position if either has none.
namespace gradus {

// The names of the columns that the features come from, each once.
std::vector<std::string> input_columns(const Schema& schema);

Variables match_features(const Table& table, const Schema& schema, Notes& notes);

// The column that holds the schema's target; null if there is none.
const Column* find_target(const Table& table, const Schema& schema);

// How to read that column so that it gives the schema's classes or values.
Reading target_reading(const Schema& schema);

}  // namespace gradus
