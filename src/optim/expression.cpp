// A recursive-descent parser, with a function for each line of this grammar:
//
//   sum     = product {("+" | "-") product}
//   product = signed {("*" | "/") signed}
//   signed  = ("+" | "-") signed | power
//   power   = atom ["^" signed]
//   atom    = number | name | name "(" sum {"," sum} ")" | "(" sum ")"
#include "optim/expression.hpp"

#include <algorithm>
#include <functional>
#include <numbers>

#include "runtime/decimal.hpp"

namespace gradus::optim {
namespace {

constexpr std::string_view number_starts = "0123456789.";
constexpr std::string_view name_characters =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
constexpr std::string_view letters = name_characters.substr(10);

bool is_printable(char letter) {
  return letter >= ' ' && letter <= '~';
}

class Parser {
 public:
  Parser(const SourceLine& line, std::size_t start, const Vocabulary& vocabulary)
      : line_(line), vocabulary_(vocabulary), at_(start) {}

  std::vector<Expression::Item> whole() {
    sum();
    if (next_is(")")) {
      line_.fail(at_, "this ')' closes nothing");
    }
    if (at_ < line_.text.size()) {
      fail_for_operator();
    }
    return items_;
  }

 private:
  void sum() {
    product();
    while (next_is("+-")) {
      const std::string_view sign = line_.text.substr(at_++, 1);
      product();
      apply(sign, 2);
    }
  }

  void product() {
    signed_power();
    while (next_is("*/")) {
      if (line_.text.substr(at_).starts_with("**")) {
        line_.fail(at_, "write a power with ^");
      }
      const std::string_view sign = line_.text.substr(at_++, 1);
      signed_power();
      apply(sign, 2);
    }
  }

  // Every recursion passes through here, so this is where its depth is limited.
  void signed_power() {
    if (depth_++ > deepest_expression) {
      line_.fail(at_, "it is nested more than ", deepest_expression, " deep");
    }
    if (take("-")) {
      signed_power();
      apply("-", 1);
    } else if (take("+")) {
      signed_power();
    } else {
      power();
    }
    --depth_;
  }

  void power() {
    atom();
    if (take("^")) {
      signed_power();
      apply("^", 2);
    }
  }

  void atom() {
    if (next_is(number_starts)) {
      number();
    } else if (next_is(letters)) {
      name();
    } else if (next_is("(")) {
      bracketed(false);
    } else {
      line_.fail(at_, "expected a number, a name or '(', but found ", line_.found_at(at_));
    }
  }

  // Returns how many expressions there were.
  std::size_t bracketed(bool may_be_several) {
    const std::size_t opening = at_++;
    std::size_t count = 1;
    for (sum(); may_be_several && take(","); ++count) {
      sum();
    }
    if (take(")")) {
      return count;
    }
    if (at_ == line_.text.size()) {
      line_.fail(opening, "this '(' is never closed");
    }
    fail_for_operator();
  }

  void number() {
    const std::optional<Decimal> decimal = read_decimal(line_.text.substr(at_));
    if (!decimal) {
      line_.fail(at_, "this is not a number that f64 can hold");
    }
    at_ += decimal->length;
    items_.push_back({.kind = Expression::Item::constant, .number = decimal->value});
  }

  void name() {
    const std::size_t start = at_;
    const std::string_view word = line_.name_at(at_);
    at_ += word.size();
    const auto& [variables, functions, advice] = vocabulary_;
    const auto variable = std::ranges::find(variables, word);
    const auto function = std::ranges::find_if(functions, [&](auto f) { return f.first == word; });
    if (function != functions.end() && next_is("(")) {
      if (const std::size_t given = bracketed(true); given != function->second) {
        line_.fail(start, word, " takes ", function->second, ", not ", given, " arguments");
      }
      apply(word, function->second);
    } else if (variable != variables.end()) {
      items_.push_back(
          {Expression::Item::variable, static_cast<std::size_t>(variable - variables.begin())});
    } else if (word == "pi" || word == "e") {
      items_.push_back({.kind = Expression::Item::constant,
                        .number = word == "pi" ? std::numbers::pi : std::numbers::e});
    } else if (function != functions.end()) {
      line_.fail(at_, word, " needs its argument in brackets");
    } else {
      line_.fail(start, "unknown name '", word, "'; the names are ", known_names(), advice);
    }
  }

  std::string known_names() const {
    std::vector<std::string> names = vocabulary_.variables;
    names.insert(names.end(), {"pi", "e"});
    for (const auto& [name, operands] : vocabulary_.functions) {
      if (name.size() > 1) {
        names.emplace_back(name);
      }
    }
    return join_text(names);
  }

  void apply(std::string_view name, std::size_t operands) {
    const auto& functions = vocabulary_.functions;
    const auto found = std::ranges::find(functions, std::pair(name, operands));
    items_.push_back(
        {Expression::Item::function, static_cast<std::size_t>(found - functions.begin())});
  }

  // Moves past any spaces first.
  bool next_is(std::string_view one_of) {
    at_ = line_.after_spaces(at_);
    return at_ < line_.text.size() && one_of.find(line_.text[at_]) != std::string_view::npos;
  }

  bool take(std::string_view one_of) {
    const bool is_there = next_is(one_of);
    at_ += is_there ? 1 : 0;
    return is_there;
  }

  [[noreturn]] void fail_for_operator() {
    const bool like_a_product = next_is(letters) || next_is(number_starts) || next_is("(");
    line_.fail(at_, "expected an operator, but found ", line_.found_at(at_),
               like_a_product ? "; write a product with *" : "");
  }

  const SourceLine& line_;
  const Vocabulary& vocabulary_;
  std::size_t at_;
  int depth_ = 0;
  std::vector<Expression::Item> items_;
};

}  // namespace

// A control character would act on the terminal.
std::string SourceLine::printable() const {
  std::string shown(text);
  std::ranges::replace(shown, '\t', ' ');
  std::ranges::replace_if(shown, std::not_fn(is_printable), '?');
  return shown;
}

std::size_t SourceLine::after_spaces(std::size_t position) const {
  return std::min(text.find_first_not_of(" \t", position), text.size());
}

std::string_view SourceLine::name_at(std::size_t position) const {
  const std::string_view rest = text.substr(position);
  return rest.find_first_of(letters) == 0 ? rest.substr(0, rest.find_first_not_of(name_characters))
                                          : "";
}

std::string SourceLine::found_at(std::size_t position) const {
  if (position == text.size()) {
    return "the end";
  }
  return is_printable(text[position]) ? concat_text("'", text.substr(position, 1), "'")
                                      : "a character outside plain ASCII";
}

Expression::Expression(const SourceLine& line, std::size_t start, const Vocabulary& vocabulary)
    : items(Parser(line, start, vocabulary).whole()) {}

}  // namespace gradus::optim
