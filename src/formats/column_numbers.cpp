#include "formats/column_numbers.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "formats/cell_text.hpp"
#include "formats/message_text.hpp"
#include "gradus/runtime/parallel.hpp"

namespace gradus {
namespace {

constexpr Index enough_votes = 25;

struct Evidence {
  std::optional<char> mark;
  std::optional<Index> ambiguous_row;  // such as 1,234, which is a number either way
};

// "kg" for "12.5 kg". Empty unless the cell is a number and then a unit.
std::string_view unit_of(std::string_view cell) {
  const std::size_t digits = cell.find_first_not_of("0123456789+-.,");
  const bool has_both = digits != std::string_view::npos && digits > 0 && !is_number(cell);
  return has_both && is_number(cell.substr(0, digits)) ? trimmed(cell.substr(digits)) : "";
}

// The unit that nine in ten of the first cells end in, if there is one.
std::string shared_unit(const Table& table, const Cells& cells) {
  std::map<std::string_view, Index> counts;
  Index present = 0;
  for (Index row = 0; row < cells.size() && present < 2 * enough_votes; ++row) {
    if (!table.is_missing(cells[row])) {
      ++present;
      ++counts[unit_of(cells[row])];
    }
  }
  for (const auto& [unit, count] : counts) {
    if (10 * count >= 9 * present) {
      return std::string(unit);
    }
  }
  return "";
}

std::string_view without_unit(const Column& column, Index row) {
  const std::string_view cell = column.cells[row];
  return !column.unit.empty() && cell.ends_with(column.unit)
             ? trimmed(cell.substr(0, cell.size() - column.unit.size()))
             : cell;
}

// By a vote, so that one mistyped cell takes the blame and not all the others.
Evidence weigh_marks(const Column& column) {
  Evidence evidence;
  Index points = 0;
  Index commas = 0;
  for (Index row = 0; row < column.cells.size() && points + commas < enough_votes; ++row) {
    const std::string_view cell = without_unit(column, row);
    if (std::none_of(cell.begin(), cell.end(), [](char c) { return c == '.' || c == ','; })) {
      continue;
    }
    const bool with_point = to_number(cell, '.').has_value();
    const bool with_comma = to_number(cell, ',').has_value();
    if (with_point != with_comma) {
      ++(with_point ? points : commas);
    } else if (with_point && !evidence.ambiguous_row) {
      evidence.ambiguous_row = row;
    }
  }
  if (points + commas > 0) {
    evidence.mark = commas > points ? ',' : '.';
  }
  return evidence;
}

// "5" and "$5" may share a column, but "5" and "5%" would be a hundred times apart.
bool may_mix(std::string_view a, std::string_view b) {
  return a == b || ((a.empty() || b.empty()) && a != "%" && b != "%");
}

void read_column(const Table& table, Column& column, char mark) {
  const auto doubt = [&](Index row, const auto&... cause) {
    if (column.doubt.empty()) {
      column.doubt =
          concat_text(table.place(row, column), ": ", shown(column.cells[row]), cause...);
    }
  };
  std::set<double> missing_numbers;  // such as -999
  for (const std::string& word : table.options.missing.value_or(std::vector<std::string>())) {
    if (const std::optional<Number> number = to_number(word, mark)) {
      missing_numbers.insert(number->value);
    }
  }
  column.numbers.assign(table.rows(), NAN);
  std::optional<std::string_view> unit;
  for (Index row = 0; row < table.rows(); ++row) {
    const std::string_view cell = without_unit(column, row);
    if (const std::optional<Number> number = to_number(cell, mark)) {
      if (missing_numbers.contains(number->value)) {
        continue;
      }
      column.numbers[row] = number->value;
      if (number->value != 0 && unit != number->unit) {
        if (unit && !may_mix(*unit, number->unit)) {
          doubt(row, " has another unit than the numbers above it");
        }
        unit = unit && number->unit.empty() ? unit : number->unit;
      }
    } else if (!table.is_missing(cell)) {
      column.words.push_back(row);
    }
  }
  if (!column.words.empty() && is_number(column.cells[column.words[0]])) {
    doubt(column.words[0], " is not a number, since the decimal mark here is '",
          std::string(1, mark), "'");
  }
}

}  // namespace

void read_numbers(Table& table, char delimiter) {
  const std::optional<char> decimal_mark = table.options.decimal;
  const Index count = std::ssize(table.columns);
  const Index cost = table.rows() * cost_of_a_cell;
  std::vector<Evidence> evidence(count);
  parallel_for(count, cost, [&](Index i) {
    Column& column = table.columns[i];
    column.unit = shared_unit(table, column.cells);
    evidence[i] = decimal_mark ? Evidence{decimal_mark} : weigh_marks(column);
  });
  std::set<char> marks;
  for (const Evidence& of_column : evidence) {
    if (of_column.mark) {
      marks.insert(*of_column.mark);
    }
  }

  parallel_for(count, cost, [&](Index i) {
    Column& column = table.columns[i];
    const auto [mark, ambiguous_row] = evidence[i];
    if (!mark && ambiguous_row && marks.size() != 1) {
      const std::string_view cell = column.cells[*ambiguous_row];
      // Only where semicolons separate the cells does a point commonly group thousands.
      if (delimiter == ';' || cell.find(',') != std::string_view::npos) {
        column.doubt = concat_text(table.place(*ambiguous_row, column), ": ", shown(cell),
                                   " may have a decimal mark or a thousands separator; give "
                                   "--decimal point or --decimal comma");
      }
    }
    read_column(table, column, mark.value_or(marks.size() == 1 ? *marks.begin() : '.'));
  });
}

}  // namespace gradus
