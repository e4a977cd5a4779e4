#include "formats/codes.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <unordered_set>

namespace gradus {
namespace {

bool is_long(std::string_view cell) {
  return cell.size() > std::numeric_limits<double>::digits10 && is_digits(cell);
}

// A number would not be written so, or would lose digits.
bool is_unlike_a_number(std::string_view cell) {
  return (cell.size() > 1 && cell[0] == '0' && is_digits(cell)) || is_long(cell);
}

template <class Test>
bool any_of(const Cells& cells, const Test& test) {
  for (Index row = 0; row < cells.size(); ++row) {
    if (test(cells[row])) {
      return true;
    }
  }
  return false;
}

// How many distinct cells pass the test, and how many distinct numbers those are.
template <class Test>
std::pair<std::size_t, std::size_t> count_spellings(const Cells& cells, const Test& test) {
  std::unordered_set<std::string_view> spellings;
  std::unordered_set<std::uint64_t> numbers;
  for (Index row = 0; row < cells.size(); ++row) {
    if (test(cells[row]) && spellings.insert(cells[row]).second) {
      numbers.insert(identity_of(cells[row], {}));
    }
  }
  return {spellings.size(), numbers.size()};
}

// As in the versions 3.1 and 3.10.
bool has_fractions_alike(const Cells& cells) {
  const auto [spellings, numbers] = count_spellings(cells, [](std::string_view cell) {
    const std::optional<Number> number = to_number(cell, '.');
    return number && !is_whole(number->value);
  });
  return spellings > numbers;
}

template <class IsGap>
bool are_codes(const Cells& cells, const IsGap& is_gap) {
  const auto is_word = [&](std::string_view cell) {
    return !is_gap(cell) && !is_placeholder(cell) && !is_number(cell);
  };
  return any_of(cells, is_number) && (any_of(cells, is_word) || any_of(cells, is_long) ||
                                      has_lookalikes(cells) || has_fractions_alike(cells));
}

// "Aa" for "Fe", and "AA" for "EU".
std::string form_of(std::string_view cell) {
  std::string form;
  for (const char letter : cell) {
    const bool is_capital = letter >= 'A' && letter <= 'Z';
    form += is_capital ? 'A' : letter >= 'a' && letter <= 'z' ? 'a' : letter;
  }
  return form;
}

}  // namespace

// One such pair among many numbers is more likely to be one number that was typed in two ways.
bool has_lookalikes(const Cells& cells) {
  const auto is_no_code = [](std::string_view cell) { return !is_digits(cell) && is_number(cell); };
  if (!any_of(cells, is_unlike_a_number) || any_of(cells, is_no_code)) {
    return false;
  }
  const auto [spellings, numbers] = count_spellings(cells, is_digits);
  return spellings > numbers && (numbers <= few_values || 10 * (spellings - numbers) >= numbers);
}

bool are_codes(const Table& table, const Column& column) {
  return are_codes(column.cells, [&](std::string_view cell) { return table.is_missing(cell); });
}

bool are_codes(const std::vector<std::string>& names) {
  Cells cells;
  for (const std::string& name : names) {
    cells.push_back(name);
  }
  return are_codes(cells, [](std::string_view name) { return name.empty(); });
}

bool is_na(std::string_view cell) {
  return is_one_of(cell, {"na"});
}

bool is_na_a_code(const Cells& cells) {
  if (!any_of(cells, is_na)) {
    return false;
  }
  std::string_view na;
  std::set<std::string> others;
  for (Index row = 0; row < cells.size(); ++row) {
    if (is_na(cells[row])) {
      na = cells[row];
    } else if (others.size() < few_values && !is_missing(cells[row])) {
      others.insert(folded(cells[row], true));
    }
  }
  const Index alike = std::count_if(others.begin(), others.end(), [&](std::string_view other) {
    return form_of(other) == form_of(na);
  });
  const bool are_regions = std::any_of(others.begin(), others.end(), [](std::string_view other) {
    return is_one_of(other, {"emea", "apac", "latam"});
  });
  return are_regions || (alike >= 2 && 2 * alike > std::ssize(others));
}

Positions positions_of(const std::vector<std::string>& names, Spelling spelling) {
  Positions positions;
  for (Index i = 0; i < std::ssize(names); ++i) {
    positions.emplace(identity_of(names[i], spelling), i);
  }
  for (Index i = 0; spelling.codes && i < std::ssize(names); ++i) {
    if (is_digits(names[i])) {  // pandas writes 2 as 2.0 in a column that has gaps
      positions.emplace(identity_of(names[i] + ".0", spelling), i);
    }
  }
  return positions;
}

NameIndex::NameIndex(const std::vector<std::string>& names, bool match_case)
    : spelling_{match_case, are_codes(names)}, alike_(positions_of(names, spelling_)) {
  for (Index i = 0; i < std::ssize(names); ++i) {
    exact_.emplace(names[i], i);
  }
}

std::optional<Index> NameIndex::find(const std::string& name) const {
  if (const auto found = exact_.find(name); found != exact_.end()) {
    return found->second;
  }
  const auto found = alike_.find(identity_of(name, spelling_));
  return found == alike_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace gradus
