#pragma once

#include <span>

#include "formats/csv_reader.hpp"
#include "gradus/formats/schema.hpp"
#include "gradus/formats/table.hpp"

namespace gradus {

// Where in a text the table is.
struct CsvLayout {
  Dialect dialect;
  Index width = 0;
  Index first_row = 0;              // the number of the header, or else of the first row of data
  std::vector<std::string> header;  // empty if there is none
};

// Judged from the first rows. `header` is the user's word, and `expected` are likely names.
CsvLayout find_layout(std::string_view text, std::optional<bool> header,
                      const std::vector<std::string>& expected, const Schema& trained);

// How many of the cells are not empty.
Index filled_count(std::span<const std::string> cells);

}  // namespace gradus
