#pragma once

#include <csv.h>

#include <span>
#include <string>
#include <vector>

#include "gradus/runtime/index.hpp"

namespace gradus {

constexpr Index most_columns = 100'000;

struct Dialect {
  char delimiter = ',';  // a space stands for any run of spaces and tabs

  // Whether a quote opens a cell that may hold delimiters and line ends. If not, only the quotes
  // around a whole cell are special.
  bool has_quoting = true;
};

// The rows of a text from `read_text`, one at a time, through libcsv.
class CsvReader {
 public:
  CsvReader(std::string_view text, Dialect dialect, Index rows_before = 0);
  ~CsvReader() { csv_free(&parser_); }
  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;

  // Moves to the next row that is not blank. False at the end.
  bool next();

  // From 1, with blank rows counted, as in a spreadsheet.
  Index row_number() const { return row_number_; }

  // Trimmed, and valid until `next`.
  std::span<const std::string> cells() const { return std::span(cells_).first(size_); }

 private:
  void read_row();
  void parse(std::string_view piece);
  static void end_cell(void* text, std::size_t length, void* reader);
  static void end_row(int terminator, void* reader);

  csv_parser parser_{};
  Dialect dialect_;
  std::string_view rest_;
  std::vector<std::string> cells_;  // reused, so that a row allocates nothing
  Index size_ = 0;
  Index row_number_;
  bool row_ended_ = false;
};

}  // namespace gradus
