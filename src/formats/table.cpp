#include "gradus/formats/table.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "formats/cell_text.hpp"
#include "formats/csv_reader.hpp"
#include "formats/csv_table.hpp"
#include "formats/matching.hpp"
#include "formats/message_text.hpp"
#include "formats/readers.hpp"
#include "formats/text_file.hpp"
#include "gradus/formats/npy.hpp"
#include "gradus/ops/create.hpp"

namespace gradus {
namespace {

Table read_any(const std::string& path, const TableOptions& options,
               const std::vector<std::string>& expected, const Schema& trained = {}) {
  if (is_npy_file(path)) {
    throw_unless(!options.missing, "--missing is for tables of text; in an array, use NaN");
    return to_table(read_npy(path));
  }
  return parse_csv(read_text(path, options.encoding), options, expected, trained);
}

}  // namespace

std::string default_column_name(Index position) {
  return concat_text("column ", position + 1);
}

void Cells::append(const Cells& more) {
  const std::uint32_t shift = text_.size();
  text_ += more.text_;
  std::transform(more.bounds_.begin() + 1, more.bounds_.end(), std::back_inserter(bounds_),
                 [&](std::uint32_t bound) { return bound + shift; });
}

void Cells::reserve_times(double factor) {
  text_.reserve(static_cast<std::size_t>(factor * static_cast<double>(text_.size())));
  bounds_.reserve(static_cast<std::size_t>(factor * static_cast<double>(bounds_.size())));
}

std::vector<const Column*> Table::find_each(const std::vector<std::string>& names) const {
  std::unordered_map<std::string, const Column*> by_name;
  std::unordered_map<std::string, const Column*> by_key;  // null where several share a key
  for (const Column& column : columns) {
    by_name[column.name] = &column;
    const std::string key = name_key(column.name);
    const bool is_shared = by_key.contains(key);
    by_key[key] = is_shared ? nullptr : &column;
  }
  std::vector<const Column*> found;
  found.reserve(names.size());
  for (const std::string& name : names) {
    found.push_back(by_name.contains(name) ? by_name[name] : by_key[name_key(name)]);
  }
  return found;
}

bool Table::is_missing(std::string_view cell) const {
  if (!options.missing) {
    return gradus::is_missing(cell);
  }
  return cell.empty() || std::count(options.missing->begin(), options.missing->end(), cell) > 0;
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

Table read_table_for(const std::string& path, TableOptions options,
                     const std::optional<Schema>& schema) {
  if (!schema) {
    return read_any(path, options, {});
  }
  std::vector<std::string> expected;
  for (const std::string& name : input_columns(*schema)) {
    // A number among the names could as well be a value.
    if (schema->named && !is_number(name)) {
      expected.push_back(name);
    }
  }
  if (!options.missing && !is_npy_file(path)) {
    options.missing = schema->missing;
  }
  return read_any(path, options, expected, *schema);
}

Table to_table(const Tensor& values) {
  throw_unless(values.dim() == 2 && values.numel() > 0 && values.size(1) <= most_columns,
               "a table is an array of [rows, at most ", most_columns,
               " columns], but the shape is ", values.shape(),
               ". For images, give a folder that holds x_train.npy and y_train.npy");
  Table table{.row_numbers = arange(1, values.size(0) + 1).to_vector<Index>()};
  for (Index i = 0; i < values.size(1); ++i) {
    Column column{.name = default_column_name(i),
                  .numbers = values.select(1, i).to_vector<double>()};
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
