#pragma once

#include "formats/variable.hpp"
#include "gradus/formats/task.hpp"

// What a column of a training table is taken for.
namespace gradus {

// False for a column of numbers, even with a few mistyped cells among them.
bool holds_categories(const Column& column, Coding coding);

Reading as_categories(const Table& table, const Column& column, bool match_case, Coding coding);

// For an input that the user has said nothing about.
Reading choose_reading(const Table& table, const Column& column, bool match_case, Coding coding);

// Whether its values only tell the rows apart: distinct text, or consecutive integers.
bool is_identifier(const Table& table, const Variable& variable);

}  // namespace gradus
