#include "gradus/formats/table.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "formats/cell_text.hpp"
#include "formats/column_numbers.hpp"
#include "formats/csv_layout.hpp"
#include "formats/csv_reader.hpp"
#include "formats/readers.hpp"
#include "gradus/formats/npy.hpp"
#include "gradus/ops/create.hpp"

namespace gradus {
namespace {

constexpr Index most_cells = 500'000'000;

std::string default_name(Index position) {
  return concat_text("column ", position + 1);
}

bool is_total(std::string_view first_cell) {
  return is_one_of(first_cell, {"total", "totals", "total:", "grand total"});
}

// Takes the rows of a text one by one, and keeps those that are data.
class TableBuilder {
 public:
  explicit TableBuilder(CsvLayout layout) : layout_(std::move(layout)) {
    table_.has_header = !layout_.header.empty();
    table_.columns.resize(layout_.width);
  }

  void add(Index number, std::span<const std::string> cells) {
    const bool follows_gap = number > std::exchange(last_number_, number) + 1;
    if (number < layout_.first_row) {
      return skip(number, cells, "a title");
    }
    if (std::equal(cells.begin(), cells.end(), layout_.header.begin(), layout_.header.end())) {
      return number == layout_.first_row ? void() : skip(number, cells, "the header again");
    }
    // A remark or a total is known for one only when no data follows it.
    const bool set_apart = follows_gap || !footer_.empty() || std::ssize(cells) < layout_.width;
    const bool is_remark = set_apart && layout_.width > 1 && filled_count(cells) == 1 &&
                           !cells[0].empty() && !is_number(cells[0]);
    if (is_remark || (is_total(cells[0]) && footer_.empty() && !totals_are_data_)) {
      footer_.push_back({number, {cells.begin(), cells.end()}});
      return;
    }
    for (const auto& [held_number, held] : std::exchange(footer_, {})) {
      totals_are_data_ = totals_are_data_ || is_total(held[0]);
      append(held_number, held);
    }
    append(number, cells);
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
    }
    name_columns();
    return std::move(table_);
  }

 private:
  void skip(Index number, std::span<const std::string> cells, const char* what) {
    skipped_.push_back(concat_text("row ", number, " (", what, ", ", shown(cells[0]), ")"));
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
    throw_unless((table_.rows() + 1) * layout_.width <= most_cells,
                 "it has more than the limit of ", most_cells, " cells");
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
      column.name = column.name.empty() ? default_name(std::ssize(named)) : column.name;
      throw_unless(names.insert(column.name).second, "row ", layout_.first_row, ", column ", i + 1,
                   ": an earlier column is also named ", shown(column.name), "; rename one");
      named.push_back(std::move(column));
    }
    table_.columns = std::move(named);
  }

  CsvLayout layout_;
  Table table_;
  Index last_number_ = 0;
  bool totals_are_data_ = false;
  std::vector<std::pair<Index, std::vector<std::string>>> footer_;
  std::vector<std::string> skipped_;
};

Table read_any(const std::string& path, const TableOptions& options,
               const std::vector<std::string>& expected) {
  if (is_npy_file(path)) {
    return to_table(read_npy(path));
  }
  std::string text = read_text(path, options.encoding);
  const CsvLayout layout = find_layout(text, options.header, expected);
  TableBuilder builder(layout);
  for (CsvReader reader(text, layout.delimiter); reader.next();) {
    builder.add(reader.row_number(), reader.cells());
  }
  std::string().swap(text);  // frees it
  Table table = builder.finish();
  read_numbers(table, layout.delimiter, options.decimal);
  return table;
}

}  // namespace

const Column* Table::find(std::string_view name) const {
  for (const Column& column : columns) {
    if (column.name == name) {
      return &column;
    }
  }
  const std::string key = name_key(name);
  const auto is_like = [&](const Column& column) { return name_key(column.name) == key; };
  return std::count_if(columns.begin(), columns.end(), is_like) == 1
             ? &*std::find_if(columns.begin(), columns.end(), is_like)
             : nullptr;
}

std::string Table::place(Index row, const Column& column) const {
  const bool is_unnamed = column.name.starts_with("column ");
  return concat_text("row ", row_numbers[row], ", ",
                     is_unnamed ? column.name : "column " + shown(column.name));
}

Table read_table(const std::string& path, const TableOptions& options,
                 const std::vector<std::string>& expected) try {
  return read_any(path, options, expected);
} catch (const Error& error) {
  throw_error("cannot read '", path, "': ", error.what());
}

Table read_table_for(const std::string& path, const TableOptions& options,
                     const std::optional<Schema>& schema) {
  std::vector<std::string> expected;
  if (schema && schema->named) {
    for (const Feature& feature : schema->features) {
      // A number among the names could as well be a value.
      if (!is_number(feature.name)) {
        expected.push_back(feature.name);
      }
    }
  }
  return read_any(path, options, expected);
}

Table to_table(const Tensor& values) {
  throw_unless(values.dim() == 2 && values.numel() > 0 && values.size(1) <= most_columns,
               "a table is an array of [rows, at most ", most_columns,
               " columns], but the shape is ", values.shape(),
               ". For images, give a folder that holds x_train.npy and y_train.npy");
  Table table{.row_numbers = arange(1, values.size(0) + 1).to_vector<Index>()};
  for (Index i = 0; i < values.size(1); ++i) {
    Column column{.name = default_name(i), .numbers = values.select(1, i).to_vector<double>()};
    const auto infinite = std::find_if(column.numbers.begin(), column.numbers.end(),
                                       [](double number) { return std::isinf(number); });
    if (infinite != column.numbers.end()) {
      column.doubt = table.place(infinite - column.numbers.begin(), column) + ": it is infinite";
    }
    table.columns.push_back(std::move(column));
  }
  return table;
}

}  // namespace gradus
