#include "formats/cell_text.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory>

#include "gradus/runtime/random.hpp"
#include "gradus/runtime/text.hpp"
#include "runtime/decimal.hpp"

namespace gradus {
namespace {

using namespace std::string_view_literals;

constexpr std::array spaces{" "sv, "\t"sv, "\n"sv, "\u00a0"sv, "\u202f"sv, "\u200b"sv};
constexpr std::array minus_signs{"-"sv, "\u2212"sv};
constexpr std::array units{"%"sv, "$"sv, "€"sv, "£"sv, "¥"sv, "₹"sv};

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

// Each removes whichever of `choices` the text begins or ends with, and returns it.
template <class Choices>
std::string_view take_prefix(std::string_view& text, const Choices& choices) {
  for (const std::string_view choice : choices) {
    if (text.starts_with(choice)) {
      text.remove_prefix(choice.size());
      return choice;
    }
  }
  return {};
}

template <class Choices>
std::string_view take_suffix(std::string_view& text, const Choices& choices) {
  for (const std::string_view choice : choices) {
    if (text.ends_with(choice)) {
      text.remove_suffix(choice.size());
      return choice;
    }
  }
  return {};
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits =
      text.substr(0, std::find_if_not(text.begin(), text.end(), is_digit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

// "1.234,5" as "1234.5". Groups must have three digits, so that "1,5" is never fifteen.
std::optional<std::string> ungrouped(std::string_view text, char decimal_mark) {
  const std::array separators{
      decimal_mark == '.' ? ","sv : "."sv, "'"sv, "\u2019"sv, " "sv, "\u00a0"sv, "\u202f"sv};
  std::string plain(take_digits(text));
  const bool may_group = !plain.empty() && plain.size() <= 3 && plain[0] != '0';
  while (!take_prefix(text, separators).empty()) {
    const std::string_view group = take_digits(text);
    if (!may_group || group.size() != 3) {
      return {};
    }
    plain += group;
  }
  if (text.starts_with(decimal_mark)) {
    text.remove_prefix(1);
    plain += '.';
  }
  return plain.empty() ? std::nullopt : std::optional(plain.append(text));
}

std::optional<Number> formatted_number(std::string_view text, char decimal_mark) {
  bool negative = text.starts_with('(') && text.ends_with(')');
  text = negative ? text.substr(1, text.size() - 2) : text;
  negative = negative || !take_prefix(text, minus_signs).empty();
  take_prefix(text, std::array{"+"sv});
  std::string_view unit = take_prefix(text, units);
  unit = unit.empty() ? take_suffix(text, units) : unit;
  text = trimmed(text);
  negative = negative || !take_prefix(text, minus_signs).empty();  // as in $-5

  const std::optional<std::string> digits = ungrouped(text, decimal_mark);
  // An exponent rounds once, where a division by 100 would round twice.
  const auto size = digits ? whole_decimal(unit == "%" ? *digits + "e-2" : *digits) : std::nullopt;
  return size ? std::optional(Number{negative ? -*size : *size, unit}) : std::nullopt;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_visible_ascii = [](char letter) { return letter > ' ' && letter <= '~'; };
  while (!text.empty() && !is_visible_ascii(text.front()) && !take_prefix(text, spaces).empty()) {
  }
  while (!text.empty() && !is_visible_ascii(text.back()) && !take_suffix(text, spaces).empty()) {
  }
  return text;
}

bool is_ascii(std::string_view text) {
  unsigned char any = 0;
  for (const char letter : text) {
    any |= letter;
  }
  return any < 0x80;
}

std::string folded(std::string_view text, bool match_case) {
  std::string result(text);
  if (is_ascii(text)) {
    if (!match_case) {
      std::transform(result.begin(), result.end(), result.begin(), lower);
    }
    return result;
  }
  const int options =
      UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE | (match_case ? 0 : UTF8PROC_CASEFOLD);
  utf8proc_uint8_t* mapped = nullptr;
  const auto length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &mapped, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, decltype(&std::free)> owner(mapped, std::free);
  return length < 0 ? result
                    : std::string(mapped, mapped + length);  // a file's name may be no text
}

std::string name_key(std::string_view name) {
  std::string key = folded(trimmed(name));
  std::replace_if(
      key.begin(), key.end(), [](char c) { return c == '_' || c == '-' || c == '.' || c == '\n'; },
      ' ');
  key.erase(
      std::unique(key.begin(), key.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
      key.end());
  return key;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
    return std::equal(text.begin(), text.end(), word.begin(), word.end(),
                      [](char a, char b) { return lower(a) == b; });
  });
}

bool is_missing(std::string_view cell) {
  return is_one_of(cell, {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"});
}

bool is_placeholder(std::string_view cell) {
  return is_one_of(cell, {"-", "--", ".", "\u2013", "\u2014", "none"});
}

bool is_digits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), is_digit);
}

std::optional<Number> to_number(std::string_view cell, char decimal_mark) {
  if (cell.empty() || (lower(cell[0]) >= 'a' && lower(cell[0]) <= 'z')) {
    return {};
  }
  if (const auto value = decimal_mark == '.' ? whole_decimal(cell) : std::nullopt) {
    return Number{*value};
  }
  return formatted_number(cell, decimal_mark);
}

bool is_number(std::string_view cell) {
  return to_number(cell, '.') || to_number(cell, ',');
}

std::uint64_t identity_of(double number) {
  const auto bits = std::bit_cast<std::uint64_t>(number + 0.0);  // -0 + 0 is 0
  return std::isnan(number) ? missing_identity : RandomStream{bits}.bits(0);
}

std::uint64_t identity_of(std::string_view cell, Spelling spelling) {
  if (cell.empty()) {
    return missing_identity;
  }
  if (const std::optional<Number> number = spelling.codes ? std::nullopt : to_number(cell, '.')) {
    return identity_of(number->value);
  }
  const std::string text =
      folded(cell.ends_with('.') ? cell.substr(0, cell.size() - 1) : cell, spelling.match_case);
  std::uint64_t hash = 1;
  char previous = ' ';
  for (const char letter : text) {
    if (letter != ' ' || previous != ' ') {
      hash = RandomStream{hash}.bits(static_cast<unsigned char>(letter));
    }
    previous = letter;
  }
  return hash;
}

}  // namespace gradus
