#include "gradus/optim/traced.hpp"

#include "gradus/optim/real.hpp"
#include "gradus/runtime/text.hpp"

namespace gradus::optim {
namespace {

constexpr int shown_digits = 6;

// The arithmetic is that of the training kernel's own number.
Real<double> real(const Traced& a) {
  return a.value;
}

const EpsilonShare& larger(const EpsilonShare& a, const EpsilonShare& b) {
  return a.share < b.share ? b : a;
}

}  // namespace

Traced::Traced(double number) : value(number) {}

void Traced::bind(std::string name, Trace& trace) {
  name_ = std::move(name);
  trace_ = &trace;
  if (name_ == "eps" || name_ == "epsilon" || name_ == "delta") {
    epsilon_ = {name_, 1};
  }
}

void Traced::unbind() {
  symbols_ = symbols();
  name_.clear();
}

std::string Traced::Text::within(Binding needed) const {
  return binding < needed ? "(" + text + ")" : text;
}

Traced::Text Traced::symbols() const {
  if (!name_.empty()) {
    return {name_};
  }
  return symbols_.text.empty() ? numbers() : symbols_;
}

Traced::Text Traced::numbers() const {
  if (name_.empty() && !numbers_.text.empty()) {
    return numbers_;
  }
  const std::string text = rounded_text(value, shown_digits);
  return {text, text.starts_with('-') ? Binding::sum : Binding::atom};
}

Traced& Traced::operator=(const Traced& other) {
  if (this == &other) {
    return *this;
  }
  if (name_.empty()) {
    symbols_ = other.symbols();
    numbers_ = other.numbers();
    trace_ = other.trace_;
    added_to_ = other.added_to_;
    added_ = other.added_;
    in_denominator_ = other.in_denominator_;
    has_tensor_function_ = other.has_tensor_function_;
  } else {
    const double change = other.added_to_ == name_ ? other.added_ : other.value - value;
    trace_->push_back({name_, other.symbols().text, other.numbers().text, other.value, change,
                       other.in_denominator_, other.has_tensor_function_});
  }
  if (name_.empty() || epsilon_.name != name_) {
    epsilon_ = other.epsilon_;
  }
  value = other.value;
  return *this;
}

void Traced::take_notes_from(const Traced& operand) {
  trace_ = trace_ != nullptr ? trace_ : operand.trace_;
  epsilon_ = larger(epsilon_, operand.epsilon_);
  in_denominator_ = larger(in_denominator_, operand.in_denominator_);
  has_tensor_function_ = has_tensor_function_ || operand.has_tensor_function_;
}

template <class Write>
Traced Traced::combine(double result, const Traced& a, const Traced& b, Write write) {
  Traced formula(result);
  formula.symbols_ = write(a.symbols(), b.symbols());
  formula.numbers_ = write(a.numbers(), b.numbers());
  formula.take_notes_from(a);
  formula.take_notes_from(b);
  return formula;
}

Traced Traced::infix(double result, const Traced& a, const char* sign, const Traced& b,
                     Binding binding) {
  const auto tighter = static_cast<Binding>(static_cast<int>(binding) + 1);
  return combine(result, a, b, [&](const Text& left, const Text& right) {
    return Text{
        left.within(binding == Binding::power ? tighter : binding) + sign + right.within(tighter),
        binding};
  });
}

Traced Traced::call(double result, const char* function, const std::vector<Traced>& operands) {
  Traced formula(result);
  std::vector<std::string> symbols;
  std::vector<std::string> numbers;
  for (const Traced& operand : operands) {
    symbols.push_back(operand.symbols().text);
    numbers.push_back(operand.numbers().text);
    formula.take_notes_from(operand);
  }
  formula.symbols_ = {concat_text(function, "(", join_text(symbols), ")")};
  formula.numbers_ = {concat_text(function, "(", join_text(numbers), ")")};
  return formula;
}

Traced Traced::of_tensors(double result, const char* function,
                          const std::vector<Traced>& operands) {
  Traced formula = call(result, function, operands);
  formula.numbers_ = {};
  formula.has_tensor_function_ = true;
  formula.epsilon_ = formula.in_denominator_ = {};
  return formula;
}

// The result is one of the last two operands.
Traced Traced::choice(double result, const char* function, const std::vector<Traced>& operands) {
  Traced formula = call(result, function, operands);
  const Traced& first = operands.end()[-2];
  formula.epsilon_ = result == first.value ? first.epsilon_ : operands.back().epsilon_;
  return formula;
}

Traced Traced::sum(const Traced& a, const char* sign, const Traced& b, double added) {
  Traced formula = infix(a.value + added, a, sign, b, Binding::sum);
  formula.added_to_ = a.name_;
  formula.added_ = added;
  const double from_epsilon =
      a.epsilon_.share * std::abs(a.value) + b.epsilon_.share * std::abs(b.value);
  formula.epsilon_.share =
      from_epsilon > 0 ? from_epsilon / (std::abs(a.value) + std::abs(b.value)) : 0;
  return formula;
}

Traced operator+(const Traced& a, const Traced& b) {
  return Traced::sum(a, " + ", b, b.value);
}

Traced operator-(const Traced& a, const Traced& b) {
  return Traced::sum(a, " - ", b, -b.value);
}

Traced operator*(const Traced& a, const Traced& b) {
  return Traced::infix(a.value * b.value, a, " * ", b, Traced::Binding::product);
}

Traced operator/(const Traced& a, const Traced& b) {
  Traced formula = Traced::infix(a.value / b.value, a, " / ", b, Traced::Binding::product);
  formula.epsilon_ = a.epsilon_;
  formula.in_denominator_ = larger(formula.in_denominator_, b.epsilon_);
  return formula;
}

Traced pow(const Traced& base, const Traced& exponent) {
  Traced formula = Traced::infix(pow(real(base), real(exponent)).value, base, "^", exponent,
                                 Traced::Binding::power);
  formula.epsilon_ = exponent.value == 0 ? EpsilonShare() : base.epsilon_;
  return formula;
}

Traced operator-(const Traced& a) {
  return Traced::combine(
      -a.value, a, a, [](const Traced::Text& operand, const Traced::Text& /*same*/) {
        return Traced::Text{"-" + operand.within(Traced::Binding::power), Traced::Binding::product};
      });
}

Traced abs(const Traced& a) {
  return Traced::call(abs(real(a)).value, "abs", {a});
}

Traced sqrt(const Traced& a) {
  return Traced::call(sqrt(real(a)).value, "sqrt", {a});
}

Traced sin(const Traced& a) {
  return Traced::call(sin(real(a)).value, "sin", {a});
}

Traced cos(const Traced& a) {
  return Traced::call(cos(real(a)).value, "cos", {a});
}

Traced tan(const Traced& a) {
  return Traced::call(tan(real(a)).value, "tan", {a});
}

Traced atan(const Traced& a) {
  return Traced::call(atan(real(a)).value, "atan", {a});
}

Traced tanh(const Traced& a) {
  return Traced::call(tanh(real(a)).value, "tanh", {a});
}

Traced sign(const Traced& a) {
  return Traced::call(sign(real(a)).value, "sign", {a});
}

Traced exp(const Traced& a) {
  return Traced::call(exp(real(a)).value, "exp", {a});
}

Traced log(const Traced& a) {
  return Traced::call(log(real(a)).value, "log", {a});
}

Traced max(const Traced& a, const Traced& b) {
  return Traced::choice(max(real(a), real(b)).value, "max", {a, b});
}

Traced min(const Traced& a, const Traced& b) {
  return Traced::choice(min(real(a), real(b)).value, "min", {a, b});
}

Traced if_positive(const Traced& test, const Traced& a, const Traced& b) {
  return Traced::choice(if_positive(real(test), real(a), real(b)).value, "if_positive",
                        {test, a, b});
}

Traced named(const char* name, const Traced& a) {
  if (a.trace_ == nullptr) {
    return a;  // a plain number has no line to show
  }
  Traced variable;
  variable.bind(name, *a.trace_);
  variable = a;
  return variable;
}

}  // namespace gradus::optim
