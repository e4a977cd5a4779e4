#include "formats/codes.hpp"

#include <algorithm>
#include <limits>
#include <set>

namespace gradus {
namespace {

constexpr std::size_t few_values = 20;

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

template <class IsGap>
bool are_codes(const Cells& cells, const IsGap& is_gap) {
  const auto is_word = [&](std::string_view cell) {
    return !is_gap(cell) && !is_placeholder(cell) && !is_number(cell);
  };
  return any_of(cells, is_number) &&
         (any_of(cells, is_word) || any_of(cells, is_long) || has_lookalikes(cells));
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

// Among many numbers, 5 and 05 are more likely to be one number that was typed in two ways.
bool has_lookalikes(const Cells& cells) {
  if (!any_of(cells, is_unlike_a_number)) {
    return false;
  }
  std::unordered_map<double, std::string_view> spellings;
  bool has_pair = false;
  for (Index row = 0; row < cells.size(); ++row) {
    const std::string_view cell = cells[row];
    if (const auto number = is_digits(cell) ? to_number(cell, '.') : std::nullopt) {
      std::string_view& earlier = spellings.try_emplace(number->value, cell).first->second;
      if (earlier != cell && is_unlike_a_number(earlier) && is_unlike_a_number(cell)) {
        return true;
      }
      has_pair = has_pair || earlier != cell;
      earlier = is_unlike_a_number(cell) ? cell : earlier;
    } else if (is_number(cell)) {
      return false;
    }
  }
  return has_pair && spellings.size() <= few_values;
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
  return alike >= 2 && 2 * alike > std::ssize(others);
}

NameIndex::NameIndex(const std::vector<std::string>& names, bool match_case)
    : spelling_{match_case, are_codes(names)} {
  for (Index i = 0; i < std::ssize(names); ++i) {
    exact_.emplace(names[i], i);
    alike_.emplace(identity_of(names[i], spelling_), i);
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
