#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gradus/runtime/error.hpp"
#include "gradus/runtime/memory.hpp"

// Arithmetic as text, for the formulas of surfaces and the lines of rules.
namespace gradus::optim {

inline constexpr std::size_t longest_line = 500;
inline constexpr int deepest_expression = 32;

// One line of text, and how an error says where it is: "formula, at position ".
struct SourceLine {
  template <class... Parts>
  [[noreturn]] void fail(std::size_t position, const Parts&... cause) const {
    throw_error(place, position + 1, ": ", cause..., "\n  ", printable(), "\n  ",
                std::string(position, ' '), "^");
  }

  std::string printable() const;
  std::size_t after_spaces(std::size_t position) const;

  // The name that starts there; empty if none does.
  std::string_view name_at(std::size_t position) const;

  // What is there, for an error.
  std::string found_at(std::size_t position) const;

  std::string_view text;
  std::string place;
};

// A function or an operator on one type of number. A minus sign is "-" with one operand.
template <class Number>
struct Function {
  std::string_view name;
  std::size_t operands;
  Number (*apply)(const Number* operands);
};

// Those that every type of number has.
template <class Number>
std::vector<Function<Number>> common_functions() {
  using Operands = const Number*;
  return {{"+", 2, [](Operands a) { return a[0] + a[1]; }},
          {"-", 2, [](Operands a) { return a[0] - a[1]; }},
          {"*", 2, [](Operands a) { return a[0] * a[1]; }},
          {"/", 2, [](Operands a) { return a[0] / a[1]; }},
          {"^", 2, [](Operands a) { return pow(a[0], a[1]); }},
          {"-", 1, [](Operands a) { return -a[0]; }},
          {"abs", 1, [](Operands a) { return abs(a[0]); }},
          {"atan", 1, [](Operands a) { return atan(a[0]); }},
          {"cos", 1, [](Operands a) { return cos(a[0]); }},
          {"exp", 1, [](Operands a) { return exp(a[0]); }},
          {"log", 1, [](Operands a) { return log(a[0]); }},
          {"sin", 1, [](Operands a) { return sin(a[0]); }},
          {"sqrt", 1, [](Operands a) { return sqrt(a[0]); }},
          {"tan", 1, [](Operands a) { return tan(a[0]); }},
          {"tanh", 1, [](Operands a) { return tanh(a[0]); }}};
}

// The names that an expression may use, besides pi and e.
struct Vocabulary {
  template <class Number>
  Vocabulary(std::vector<std::string> names, const std::vector<Function<Number>>& table,
             std::string_view hint = {})
      : variables(std::move(names)), advice(hint) {
    for (const Function<Number>& function : table) {
      functions.emplace_back(function.name, function.operands);
    }
  }

  std::vector<std::string> variables;
  std::vector<std::pair<std::string_view, std::size_t>> functions;  // with their operands
  std::string_view advice;                                          // for an unknown name
};

// An expression in postfix order: `2 * x + 1` is 2 x * 1 +.
struct Expression {
  struct Item {
    enum Kind { constant, variable, function } kind;
    std::size_t index = 0;  // in the vocabulary
    double number = 0;
  };

  // It is the rest of the line, from `start` on.
  Expression(const SourceLine& line, std::size_t start, const Vocabulary& vocabulary);

  // `variable(index)` gives a variable's value, and `constant(number)` a number's.
  template <class Number>
  Number evaluate(const std::vector<Function<Number>>& functions, const auto& variable,
                  const auto& constant) const {
    pool::Vector<Number> stack;
    stack.reserve(items.size());
    for (const Item& item : items) {
      if (item.kind == Item::function) {
        const Function<Number>& function = functions[item.index];
        Number result = function.apply(&stack[stack.size() - function.operands]);
        stack.resize(stack.size() - function.operands);
        stack.push_back(std::move(result));
      } else {
        stack.push_back(item.kind == Item::variable ? variable(item.index) : constant(item.number));
      }
    }
    return std::move(stack.back());
  }

  std::vector<Item> items;
};

}  // namespace gradus::optim
