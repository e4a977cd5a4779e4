#pragma once

#include "gradus/formats/schema.hpp"
#include "gradus/formats/table.hpp"

namespace gradus {

// The table in a text from `read_text`. `expected` are names that help to tell the header, and
// the schema of a `trained` model helps to tell the delimiter, and a total from data.
Table parse_csv(std::string text, const TableOptions& options,
                const std::vector<std::string>& expected, const Schema& trained);

std::string default_column_name(Index position);

}  // namespace gradus
