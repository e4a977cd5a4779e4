#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "gradus/runtime/index.hpp"

// What the text of one cell, or one name, means.
namespace gradus {

// Without the white space around it, no-break spaces included.
std::string_view trimmed(std::string_view text);

// One form for all the ways that Unicode has to write it, in lower case unless `match_case`.
std::string folded(std::string_view text, bool match_case = false);

// Equal for names that differ only as "Body mass" and "body_mass" do.
std::string name_key(std::string_view name);

bool is_ascii(std::string_view text);

// Whether the text is, in any case, one of these lower-case words.
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words);

// Empty, or one of the usual ways to write that, such as NA.
bool is_missing(std::string_view cell);

// In a column of numbers these stand for a gap. Among words they may mean something.
bool is_placeholder(std::string_view cell);

// Whether it holds only digits, and at least one.
bool is_digits(std::string_view text);

struct Number {
  double value;
  std::string_view unit = {};  // "%", a currency's sign, or nothing
};

// A finite number as spreadsheets show them: 1.5e3, +2, 1,234.50, $5, (5) for -5, 12% for 0.12.
std::optional<Number> to_number(std::string_view cell, char decimal_mark);

inline bool is_whole(double number) {
  return number == std::floor(number);
}

// With either decimal mark.
bool is_number(std::string_view cell);

// Which ways to write a value are told apart.
struct Spelling {
  bool match_case = false;  // "Red" and "red"
  bool codes = false;       // "01" and "1", or "250.1" and "250.10"
};

// A hash that is equal for two ways to write one value, such as "a  b" and "a b", or "No." and
// "No".
std::uint64_t identity_of(std::string_view cell, Spelling spelling);
std::uint64_t identity_of(double number);

// As many distinct values as a list of choices usually has, at most.
constexpr std::size_t few_values = 20;

// For loops over cells that run side by side.
constexpr Index cost_of_a_cell = 32;
constexpr Index rows_per_task = 1024;

constexpr std::uint64_t missing_identity = 0;

}  // namespace gradus
