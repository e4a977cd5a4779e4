#include "gradus/runtime/options.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gradus/runtime/error.hpp"

namespace gradus {
namespace {

constexpr double largest_whole_number = 0x1p53;

// The fewest insertions, deletions and replacements that turn one word into the other.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string value_text(const OptionTable::Option& option) {
  const bool whole = !std::holds_alternative<double*>(option.field);
  return whole ? fixed_text(option.value(), 0) : to_text(option.value());
}

}  // namespace

Spec Spec::parse(std::string_view text) {
  const std::vector<std::string> halves = split_text(text, ':');
  constexpr std::string_view form = "' must have the form name or name:value,key=value,...";
  throw_unless(halves.size() <= 2 && !halves[0].empty(), "'", text, form);
  Spec spec{.name = halves[0]};
  if (halves.size() == 2) {
    for (const std::string& argument : split_text(halves[1], ',')) {
      const std::vector<std::string> sides = split_text(argument, '=');
      throw_unless(sides.size() <= 2 && !sides.front().empty() && !sides.back().empty(), "'", text,
                   form);
      throw_unless(
          sides.size() == 2 || spec.arguments.empty() || spec.arguments.back().first.empty(),
          "in '", text, "', the value ", argument,
          " follows a named option, so it needs a name too");
      spec.arguments.emplace_back(sides.size() == 2 ? sides.front() : "", sides.back());
    }
  }
  return spec;
}

bool OptionRange::contains(double value) const {
  return (excludes_low ? value > low : value >= low) &&
         (excludes_high ? value < high : value <= high);
}

std::string to_text(const OptionRange& range) {
  return concat_text(range.excludes_low ? "(" : "[", rounded_text(range.low, 15), ", ",
                     rounded_text(range.high, 15), range.excludes_high ? ")" : "]");
}

double OptionTable::Option::value() const {
  return std::visit([](const auto* stored) { return static_cast<double>(*stored); }, field);
}

void OptionTable::operator()(std::string_view name, double& field, OptionRange range,
                             std::string_view meaning, std::optional<UnspokenAt> unspoken) {
  options_.push_back({name, &field, range, meaning, unspoken});
}

void OptionTable::operator()(std::string_view name, Index& field, OptionRange range,
                             std::string_view meaning, std::optional<UnspokenAt> unspoken) {
  options_.push_back({name, &field, range, meaning, unspoken});
}

void OptionTable::operator()(std::string_view name, bool& field, std::string_view meaning,
                             std::optional<UnspokenAt> unspoken) {
  options_.push_back({name, &field, range::zero_to_one, meaning, unspoken});
}

std::string OptionTable::requirement(const Option& option) const {
  const char* kind = std::holds_alternative<double*>(option.field) ? "a number" : "a whole number";
  return concat_text(owner_, ": ", option.name, " (", option.meaning, ") must be ", kind, " in ",
                     option.range);
}

void OptionTable::set(const Option& option, double value) const {
  const bool whole = value == std::floor(value) && std::abs(value) <= largest_whole_number;
  const bool fits = whole || std::holds_alternative<double*>(option.field);
  throw_unless(fits && option.range.contains(value), requirement(option), ", but it is ", value);
  std::visit([&]<class Field>(Field* stored) { *stored = static_cast<Field>(value); },
             option.field);
}

void OptionTable::fill_in(std::string_view name, double value) {
  for (const Option& option : options_) {
    if (option.name == name && option.range.contains(value)) {
      set(option, value);
    }
  }
}

void OptionTable::copy_values(const OptionTable& other) {
  for (std::size_t i = 0; i < options_.size(); ++i) {
    set(options_[i], other.options_[i].value());
  }
}

bool OptionTable::has(std::string_view name) const {
  return std::ranges::count(options_, name, &Option::name) > 0;
}

double OptionTable::value(std::string_view name) const {
  return find_by_name(options_, name, owner_ + " option").value();
}

void OptionTable::assign(const Spec& spec) {
  throw_unless(!options_.empty() || spec.arguments.empty(), owner_, ": it takes no options");
  std::vector<const Option*> given;
  for (const auto& [key, text] : spec.arguments) {
    throw_unless(!key.empty() || given.size() < options_.size(), owner_, ": the value '", text,
                 "' is one too many");
    const Option& option =
        key.empty() ? options_[given.size()] : find_by_name(options_, key, owner_ + " option");
    throw_unless(std::count(given.begin(), given.end(), &option) == 0, owner_, ": ", option.name,
                 " is given twice");
    given.push_back(&option);
    set(option, parse_number(text, requirement(option)));
  }
  validate();
}

void OptionTable::validate() const {
  for (const Option& option : options_) {
    if (!option.range.contains(option.value())) {
      throw_error(requirement(option), ", but it is ",
                  option.value() == 0 ? "0 or not given" : value_text(option));
    }
  }
}

std::string OptionTable::text() const {
  std::vector<std::string> arguments;
  arguments.reserve(options_.size());
  for (const Option& option : options_) {
    if (!option.unspoken || option.unspoken->value != option.value()) {
      arguments.push_back(concat_text(option.name, "=", value_text(option)));
    }
  }
  return arguments.empty() ? owner_ : owner_ + ":" + join_text(arguments, ",");
}

std::vector<std::vector<std::string>> OptionTable::help() const {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(options_.size());
  for (const Option& option : options_) {
    const bool is_flag = std::holds_alternative<bool*>(option.field);
    rows.push_back({to_text(option.name),
                    option.range.contains(option.value()) ? value_text(option) : "required",
                    is_flag ? "0 or 1" : to_text(option.range), to_text(option.meaning)});
  }
  return rows;
}

void throw_unknown_name(std::string_view kind, std::string_view name,
                        const std::vector<std::string>& known) {
  const auto nearest = std::min_element(known.begin(), known.end(), [&](auto& a, auto& b) {
    return edit_distance(name, a) < edit_distance(name, b);
  });
  throw_unless(nearest != known.end(), "unknown ", kind, " '", name, "'; there are none");
  throw_error("unknown ", kind, " '", name, "'; the nearest is '", *nearest,
              "' (known: ", join_text(known), ")");
}

}  // namespace gradus
