// The text is cut into pieces at line ends. Nearly all hold plain data, and are parsed side by
// side. One with anything else, such as a title or a mistake, is parsed again, a row at a time.
#include "formats/csv_table.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "formats/cell_text.hpp"
#include "formats/column_numbers.hpp"
#include "formats/csv_layout.hpp"
#include "formats/csv_reader.hpp"
#include "formats/message_text.hpp"
#include "gradus/runtime/parallel.hpp"

namespace gradus {
namespace {

constexpr Index most_cells = 500'000'000;
constexpr std::size_t piece_bytes = 1 << 19;
constexpr Index pieces_per_thread = 8;

bool is_total(std::string_view first_cell) {
  return is_one_of(first_cell, {"total", "totals", "total:", "grand total"});
}

bool is_header(std::span<const std::string> cells, const CsvLayout& layout) {
  return std::equal(cells.begin(), cells.end(), layout.header.begin(), layout.header.end());
}

bool is_lone_word(std::span<const std::string> cells) {
  return (cells.size() == 1 || cells[1].empty()) && !cells[0].empty() && filled_count(cells) == 1 &&
         !is_number(cells[0]);
}

struct Piece {
  std::string_view text;
  bool is_plain = true;
  bool is_broken = false;  // libcsv refused it
  std::vector<Cells> columns = {};
  std::vector<Index> row_numbers = {};  // from its own start
  Index rows_with_blanks = 0;
};

// Takes the rows of a text in order, and keeps those that are data.
class TableBuilder {
 public:
  TableBuilder(CsvLayout layout, std::size_t text_bytes, bool totals_are_data)
      : layout_(std::move(layout)), text_bytes_(text_bytes), totals_are_data_(totals_are_data) {
    table_.has_header = !layout_.header.empty();
    table_.columns.resize(layout_.width);
  }

  void add_rows(std::string_view text) {
    CsvReader reader(text, layout_.dialect, rows_before_);
    while (reader.next()) {
      add(reader.row_number(), reader.cells());
    }
    rows_before_ = reader.row_number();
  }

  void add_piece(const Piece& piece) {
    const bool is_first = rows_before_ == 0;
    if (!piece.is_plain || rows_before_ < layout_.first_row || !footer_.empty()) {
      add_rows(piece.text);
    } else {
      check_room(std::ssize(piece.row_numbers));
      parallel_for(layout_.width, std::ssize(piece.text),
                   [&](Index i) { table_.columns[i].cells.append(piece.columns[i]); });
      for (const Index number : piece.row_numbers) {
        last_number_ = rows_before_ + number;
        table_.row_numbers.push_back(last_number_);
      }
      rows_before_ += piece.rows_with_blanks;
    }
    // The rest is probably like the start, and room for it now spares copies later.
    for (Index i = 0; is_first && i < layout_.width; ++i) {
      table_.columns[i].cells.reserve_times(1.1 * static_cast<double>(text_bytes_) /
                                            static_cast<double>(piece.text.size()));
    }
  }

  Table finish() {
    for (const auto& [number, cells] : footer_) {
      skip(number, cells, "a footer");
    }
    throw_unless(table_.rows() > 0, "it has no rows of data");
    if (!skipped_.empty()) {
      table_.notes.push_back("skipped: " + short_list(skipped_));
    }
    if (!table_.has_header) {
      table_.notes.push_back(concat_text("header: none, since row ", layout_.first_row,
                                         " looks like data (or give --header yes)"));
    } else if (std::any_of(layout_.header.begin(), layout_.header.end(), is_number)) {
      table_.notes.push_back(concat_text("header: row ", layout_.first_row,
                                         ", though some names are numbers (or give --header no)"));
    }
    name_columns();
    return std::move(table_);
  }

 private:
  void add(Index number, std::span<const std::string> cells) {
    const bool follows_gap = number > std::exchange(last_number_, number) + 1;
    if (number < layout_.first_row) {
      return skip(number, cells, "a title");
    }
    if (is_header(cells, layout_)) {
      return number == layout_.first_row ? void() : skip(number, cells, "the header again");
    }
    // A remark or a total is known for one only when no data follows it.
    const bool set_apart = follows_gap || !footer_.empty() || std::ssize(cells) < layout_.width;
    const bool is_remark = set_apart && layout_.width > 1 && is_lone_word(cells);
    if (is_total(cells[0]) ? !totals_are_data_ && (is_remark || footer_.empty()) : is_remark) {
      footer_.push_back({number, {cells.begin(), cells.end()}});
      return;
    }
    for (const auto& [held_number, held] : std::exchange(footer_, {})) {
      totals_are_data_ = totals_are_data_ || is_total(held[0]);
      append(held_number, held);
    }
    append(number, cells);
  }

  void skip(Index number, std::span<const std::string> cells, const char* what) {
    skipped_.push_back(concat_text("row ", number, " (", what, ", ", shown(cells[0]), ")"));
  }

  void check_room(Index more_rows) const {
    throw_unless((table_.rows() + more_rows) * layout_.width <= most_cells,
                 "it has more than the limit of ", most_cells, " cells");
  }

  void append(Index number, std::span<const std::string> cells) {
    const Index size = std::ssize(cells);
    const auto is_unnamed = [&](Index first) {
      return table_.has_header && filled_count(std::span(layout_.header).subspan(first)) == 0;
    };
    if (size < layout_.width ? !is_unnamed(size) : filled_count(cells.subspan(layout_.width)) > 0) {
      throw_error("row ", number, " has ", counted(size, "cell"), ", but the table has ",
                  counted(layout_.width, "column"), ": column ", std::min(size, layout_.width) + 1,
                  size < layout_.width ? " is missing. Leave an empty cell for a missing value"
                                       : " is extra. A cell that holds the delimiter needs quotes");
    }
    check_room(1);
    for (Index i = 0; i < layout_.width; ++i) {
      table_.columns[i].cells.push_back(i < size ? std::string_view(cells[i]) : "");
    }
    table_.row_numbers.push_back(number);
  }

  // A column with neither a name nor a value is only a margin, or a delimiter at each line's end.
  void name_columns() {
    std::vector<Column> named;
    std::set<std::string> names;
    for (Index i = 0; i < layout_.width; ++i) {
      Column& column = table_.columns[i];
      column.name = table_.has_header ? layout_.header[i] : "";
      if (column.name.empty() && column.cells.all_empty()) {
        continue;
      }
      column.name = column.name.empty() ? default_column_name(std::ssize(named)) : column.name;
      throw_unless(names.insert(column.name).second, "row ", layout_.first_row, ", column ", i + 1,
                   ": an earlier column is also named ", shown(column.name), "; rename one");
      named.push_back(std::move(column));
    }
    table_.columns = std::move(named);
  }

  CsvLayout layout_;
  Table table_;
  std::size_t text_bytes_;
  bool totals_are_data_;
  Index rows_before_ = 0;  // in the earlier pieces
  Index last_number_ = 0;
  std::vector<std::pair<Index, std::vector<std::string>>> footer_;
  std::vector<std::string> skipped_;
};

// The first piece of the text. An even count of quotes shows that it ends outside a cell.
std::string_view take_piece(std::string_view& text) {
  std::size_t length = 0;
  Index quotes = 0;
  while (length < text.size() && (length == 0 || quotes % 2 != 0)) {
    const std::size_t from = length == 0 ? piece_bytes : length;
    const std::size_t end = std::min(text.find('\n', from), text.size() - 1) + 1;
    const std::size_t first_quote = std::min(text.substr(0, end).find('"', length), end);
    quotes += std::count(text.begin() + first_quote, text.begin() + end, '"');
    length = end;
  }
  const std::string_view piece = text.substr(0, length);
  text.remove_prefix(length);
  return piece;
}

void parse_plain_rows(Piece& piece, const CsvLayout& layout) try {
  piece.columns.resize(layout.width);
  CsvReader reader(piece.text, layout.dialect);
  while (reader.next()) {
    const std::span cells = reader.cells();
    piece.is_plain = piece.is_plain && std::ssize(cells) == layout.width && !is_total(cells[0]) &&
                     !is_header(cells, layout) && !is_lone_word(cells);
    for (Index i = 0; piece.is_plain && i < layout.width; ++i) {
      piece.columns[i].push_back(cells[i]);
    }
    piece.row_numbers.push_back(reader.row_number());
  }
  piece.rows_with_blanks = reader.row_number();
} catch (const Error&) {
  piece.is_broken = true;
}

// Whether a trained model knows "Total" as a value of the first column.
bool knows_total(const Schema& schema, const CsvLayout& layout) {
  const auto knows = [&](const std::string& name, const std::vector<std::string>& values) {
    const bool may_be_first =
        layout.header.empty() || !schema.named || name_key(layout.header[0]) == name_key(name);
    return may_be_first && std::any_of(values.begin(), values.end(), is_total);
  };
  return knows(schema.target, schema.class_names) ||
         std::any_of(schema.features.begin(), schema.features.end(), [&](const Feature& feature) {
           return knows(feature.name, feature.categories);
         });
}

}  // namespace

Table parse_csv(std::string text, const TableOptions& options,
                const std::vector<std::string>& expected, const Schema& trained) {
  const CsvLayout layout = find_layout(text, options.header, expected, trained);
  TableBuilder builder(layout, text.size(), knows_total(trained, layout));
  for (std::string_view rest = text; !rest.empty();) {
    std::vector<Piece> pieces;
    while (!rest.empty() && std::ssize(pieces) < pieces_per_thread * get_num_threads()) {
      pieces.push_back({take_piece(rest)});
    }
    parallel_for(std::ssize(pieces), piece_bytes,
                 [&](Index i) { parse_plain_rows(pieces[i], layout); });
    for (const Piece& piece : pieces) {
      if (piece.is_broken) {
        // A stray quote may have misplaced the cut, so only the whole can tell.
        builder.add_rows(std::string_view(text).substr(piece.text.data() - text.data()));
        rest = {};
        break;
      }
      builder.add_piece(piece);
    }
  }
  std::string().swap(text);  // frees it
  Table table = builder.finish();
  table.options = options;
  read_numbers(table, layout.dialect.delimiter);
  return table;
}

}  // namespace gradus
