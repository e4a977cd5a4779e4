#include "formats/csv_reader.hpp"

#include <algorithm>

#include "formats/cell_text.hpp"
#include "gradus/runtime/error.hpp"

namespace gradus {
namespace {

constexpr unsigned char strict = CSV_STRICT | CSV_REPALL_NL;
constexpr std::size_t cell_growth = 1 << 20;  // libcsv's buffer grows in equal steps

// The line with one space between its cells, and none around them.
std::string single_spaced(std::string_view line) {
  std::string result;
  bool is_quoted = false;
  for (const char letter : trimmed(line)) {
    const bool starts_cell = result.empty() || result.back() == ' ';
    if (letter == '"' && (is_quoted || starts_cell || result.back() == '"')) {
      is_quoted = !is_quoted;
    }
    if (is_quoted || (letter != ' ' && letter != '\t')) {
      result += letter;
    } else if (!starts_cell) {
      result += ' ';
    }
  }
  return result + '\n';
}

// What is between the quotes, if they enclose the whole cell and those inside are doubled.
std::string unquoted(const std::string& cell) {
  std::string inner;
  for (std::size_t i = 1; i < cell.size(); ++i) {
    if (cell[i] == '"' && cell[i + 1] != '"') {
      return i + 1 == cell.size() ? std::string(trimmed(inner)) : cell;
    }
    inner += cell[i];
    i += cell[i] == '"' ? 1 : 0;
  }
  return cell;
}

}  // namespace

CsvReader::CsvReader(std::string_view text, Dialect dialect, Index rows_before)
    : dialect_(dialect), rest_(text), row_number_(rows_before) {
  csv_init(&parser_, strict);
  csv_set_delim(&parser_, dialect.delimiter);
  csv_set_quote(&parser_, dialect.has_quoting ? '"' : '\0');  // a text holds no zero
  csv_set_blk_size(&parser_, cell_growth);
}

void CsvReader::end_cell(void* text, std::size_t length, void* reader) {
  CsvReader& self = *static_cast<CsvReader*>(reader);
  if (self.size_ < most_columns) {
    std::string& cell =
        self.size_ < std::ssize(self.cells_) ? self.cells_[self.size_] : self.cells_.emplace_back();
    cell.clear();
    cell += trimmed({static_cast<const char*>(text), length});
    if (!self.dialect_.has_quoting && cell.starts_with('"')) {
      cell = unquoted(cell);
    }
  }
  ++self.size_;
}

void CsvReader::end_row(int /*terminator*/, void* reader) {
  static_cast<CsvReader*>(reader)->row_ended_ = true;
}

// Strict, because a lost quote would swallow rows. But a quote in an unquoted cell, as in 5'11",
// can only be itself.
void CsvReader::parse(std::string_view piece) {
  while (true) {
    piece.remove_prefix(csv_parse(&parser_, piece.data(), piece.size(), end_cell, end_row, this));
    if (piece.empty()) {
      return;
    }
    throw_unless(parser_.quoted == 0 && csv_error(&parser_) == CSV_EPARSE, "row ", row_number_,
                 ", column ", size_ + 1,
                 ": a quoted cell is not closed, or text follows its closing quote");
    csv_set_opts(&parser_, CSV_REPALL_NL);
    piece.remove_prefix(csv_parse(&parser_, piece.data(), 1, end_cell, end_row, this));
    csv_set_opts(&parser_, strict);
  }
}

void CsvReader::read_row() {
  size_ = 0;
  row_ended_ = false;
  ++row_number_;
  while (!row_ended_ && !rest_.empty()) {
    const std::size_t length = std::min(rest_.find('\n'), rest_.size() - 1) + 1;
    const std::string_view line = rest_.substr(0, length);
    parse(dialect_.delimiter == ' ' ? single_spaced(line) : line);
    rest_.remove_prefix(length);
  }
  if (!row_ended_) {
    parse("\n");  // the last line may lack it
  }
  throw_unless(row_ended_, "row ", row_number_, ", column ", size_ + 1,
               ": a quote opens here and is never closed");
  throw_unless(size_ <= most_columns, "row ", row_number_, " has ", size_,
               " cells, more than the limit of ", most_columns);
}

bool CsvReader::next() {
  while (!rest_.empty()) {
    read_row();
    const std::span row = cells();
    if (std::any_of(row.begin(), row.end(), [](const auto& cell) { return !cell.empty(); })) {
      return true;
    }
  }
  return false;
}

}  // namespace gradus
