#include "formats/column_kind.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "formats/codes.hpp"

namespace gradus {
namespace {

// "id", "user_id", "Order ID" or "PassengerId", but not "paid".
bool is_named_id(const std::string& name) {
  const std::string lower = folded(name);
  return is_one_of(name, {"id", "unnamed: 0"}) || lower.ends_with("_id") ||
         lower.ends_with(" id") || name.ends_with("Id");
}

std::size_t count_numbers(const Column& column) {
  return std::count_if(column.numbers.begin(), column.numbers.end(),
                       [](double number) { return !std::isnan(number); });
}

bool holds_text(const Column& column) {
  const auto numbers = static_cast<Index>(count_numbers(column));
  if (numbers == 0) {
    return !column.words.empty();
  }
  const std::vector<Index> word_rows = real_words(column);
  if (word_rows.empty() && column.unit.empty()) {
    return false;
  }
  std::set<std::string_view> some_words;
  for (auto row = word_rows.begin(); row != word_rows.end() && some_words.size() <= few_values;) {
    some_words.insert(column.cells[*row++]);
  }
  std::set<double> some_numbers;
  for (const double number : column.numbers) {
    if (!std::isnan(number) && some_numbers.size() <= few_values) {
      some_numbers.insert(number);
    }
  }
  if (word_rows.empty()) {
    return some_numbers.size() <= few_values;  // such as "36 months" and "60 months"
  }
  // Words and numbers mix on purpose in grades (1, 2, 3+) and in codes (1601, PC 17599).
  const Index words = std::ssize(word_rows);
  const bool grades =
      some_numbers.size() <= few_values &&
      (words > numbers || !column.unit.empty() ||
       (words >= 3 && 20 * words >= numbers && 2 * std::ssize(some_words) <= words));
  const bool codes = some_words.size() > few_values && 5 * words >= numbers;
  return (grades || codes) && !is_number(column.cells[word_rows[0]]);
}

// Up to a thousand of the cells that hold words, from all over the column.
std::vector<std::string_view> sample_of(const Column& column) {
  constexpr std::size_t most = 1000;
  std::vector<std::string_view> cells;
  for (std::size_t i = 0; i < column.words.size(); i += 1 + column.words.size() / most) {
    if (const std::string_view cell = column.cells[column.words[i]]; !is_placeholder(cell)) {
      cells.push_back(cell);
    }
  }
  return cells;
}

// A stray word among many dates is a mistake, to be named later. Among a few it is one more choice,
// and so is the 2012-13 that shows 2011-12 to be no month.
bool are_dates(const std::vector<std::string_view>& cells) {
  const std::set distinct(cells.begin(), cells.end());
  const bool may_have_strays = distinct.size() > few_values && cells[0].size() > sizeof("2011-1");
  const std::size_t most_strays = may_have_strays ? distinct.size() / 10 : 0;
  std::size_t strays = 0;
  return !cells.empty() &&
         std::all_of(distinct.begin(), distinct.end(), [&](std::string_view cell) {
           return is_date(cell) || ++strays <= most_strays;
         });
}

// Longer than a name, and too varied to be a list of choices. The longer, the less variety it
// takes.
bool are_sentences(const std::vector<std::string_view>& cells) {
  std::size_t words = cells.size();
  for (const std::string_view cell : cells) {
    words += std::count(cell.begin(), cell.end(), ' ');
  }
  const std::size_t distinct = std::set(cells.begin(), cells.end()).size();
  const std::size_t most_repeats = words >= 7 * cells.size() ? 10 : 2;
  return 2 * words >= 5 * cells.size() && distinct > few_values &&
         most_repeats * distinct > cells.size();
}

}  // namespace

bool holds_categories(const Column& column, Coding coding) {
  return holds_text(column) || (coding != Coding::format_1 && has_lookalikes(column.cells));
}

Reading as_categories(const Table& table, const Column& column, bool match_case, Coding coding) {
  const bool looks_closely = coding != Coding::format_1;
  return {
      .kind = ColumnKind::categories,
      .spelling = {match_case, looks_closely && column.unit.empty() && are_codes(table, column)},
      .keeps_na = looks_closely && !table.options.missing && is_na_a_code(column.cells)};
}

Reading choose_reading(const Table& table, const Column& column, bool match_case, Coding coding) {
  const std::vector<std::string_view> cells = sample_of(column);
  if (coding != Coding::format_1 && 2 * column.words.size() > count_numbers(column)) {
    if (are_dates(cells)) {
      return {.kind = ColumnKind::dates};
    }
    if (are_sentences(cells)) {
      return {.kind = ColumnKind::sentences};
    }
  }
  return holds_categories(column, coding) ? as_categories(table, column, match_case, coding)
                                          : Reading();
}

bool is_identifier(const Table& table, const Variable& variable) {
  const std::vector<double>& numbers = variable.column().numbers;
  const bool counts = variable.kind() == ColumnKind::numbers &&
                      std::all_of(numbers.begin(), numbers.end(), is_whole);
  if (!counts && variable.kind() != ColumnKind::categories) {
    return false;
  }
  std::vector<std::uint64_t> identities;
  for (Index row = 0; row < table.rows(); ++row) {
    if (variable.identity(row) != missing_identity) {
      identities.push_back(variable.identity(row));
    }
  }
  // Categories repeat within the first few rows, which spares sorting the rest.
  const Index count = std::ssize(identities);
  const Index glance = std::min<Index>(count, 1000);
  if (count <= 2 ||
      2 * count_distinct({identities.begin(), identities.begin() + glance}) < glance) {
    return false;
  }
  const Index distinct = count_distinct(std::move(identities));
  if (20 * distinct < 19 * count) {  // a few rows may have been entered twice
    return false;
  }
  const std::string& name = variable.column().name;
  const bool is_unnamed_first = table.has_header && name == "column 1";  // as pandas and R write
  if (variable.is_text() || is_unnamed_first || is_named_id(name)) {
    return true;
  }
  const auto [least, most] = std::minmax_element(numbers.begin(), numbers.end());
  return *most - *least + 1 == static_cast<double>(distinct);
}

}  // namespace gradus
