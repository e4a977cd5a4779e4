#pragma once

#include <CLI/CLI.hpp>

#include "gradus/runtime/error.hpp"
#include "gradus/runtime/options.hpp"

// What all commands share. They stand in only two files, because CLI11 is slow to compile.
namespace gradus::cli {

void add_training_commands(CLI::App& app);
void add_teaching_commands(CLI::App& app);

// A command is a struct that declares its arguments when it is made, and has an `execute`.
template <class Command>
void add_command(CLI::App& app, const std::string& name, const std::string& help) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.callback([parsed = std::make_shared<Command>(command)] { parsed->execute(); });
}

inline constexpr OptionRange counts{.low = 1, .high = 1e9, .excludes_high = false};
inline constexpr OptionRange counts_from_zero{.high = 0x1p53};
inline constexpr OptionRange any_number{.low = -std::numeric_limits<double>::infinity(),
                                        .excludes_low = true};

// Runs a check whose failure is the caller's mistake, and not the job's.
template <class Check>
void as_wrong_call(const Check& check) try {
  check();
} catch (const Error& error) {
  throw CLI::ValidationError(error.what());
}

template <class Number>
Number checked_number(const std::string& name, const std::string& text, OptionRange range) {
  const std::string requirement = concat_text(
      name, std::is_integral_v<Number> ? " must be a whole number in " : " must be a number in ",
      range);
  const double value = parse_number(text, requirement);
  throw_unless(range.contains(value) && static_cast<Number>(value) == value, requirement,
               ", but it is ", text);
  return static_cast<Number>(value);
}

// An option that is one number, stored in a `Number` or an optional one.
template <class Number, class Field>
CLI::Option* add_number(CLI::App& command, const std::string& name, Field& field, OptionRange range,
                        const std::string& help) {
  const auto store = [=, &field](const std::string& text) {
    as_wrong_call([&] { field = checked_number<Number>(name, text, range); });
  };
  return command.add_option_function<std::string>(name, store, help)
      ->type_name(std::is_integral_v<Number> ? "N" : "X");
}

template <class Number>
CLI::Option* add_numbers(CLI::App& command, const std::string& name, std::vector<Number>& field,
                         OptionRange range, const std::string& help) {
  const auto store = [=, &field](const std::string& list) {
    for (const std::string& text : split_text(list, ',')) {
      as_wrong_call(
          [&] { field.push_back(checked_number<Number>("each of " + name, text, range)); });
    }
  };
  return command.add_option_function<std::string>(name, store, help)
      ->type_name(std::is_integral_v<Number> ? "N,M,..." : "X,Y,...");
}

}  // namespace gradus::cli
