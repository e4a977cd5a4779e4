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

}  // namespace

Traced::Traced(double number) : value(number) {}

void Traced::bind(std::string name, Trace& trace) {
  name_ = std::move(name);
  trace_ = &trace;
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
  } else {
    trace_->push_back({name_, other.symbols().text, other.numbers().text, other.value});
  }
  value = other.value;
  return *this;
}

template <class Write>
Traced Traced::combine(double result, const Traced& a, const Traced& b, Write write) {
  Traced formula(result);
  formula.symbols_ = write(a.symbols(), b.symbols());
  formula.numbers_ = write(a.numbers(), b.numbers());
  formula.trace_ = a.trace_ != nullptr ? a.trace_ : b.trace_;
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

Traced Traced::call(double result, const char* function, const Traced& a, const Traced* b) {
  return combine(result, a, b != nullptr ? *b : a, [&](const Text& first, const Text& second) {
    return Text{
        concat_text(function, "(", first.text, b != nullptr ? ", " + second.text : "", ")")};
  });
}

Traced operator+(const Traced& a, const Traced& b) {
  return Traced::infix(a.value + b.value, a, " + ", b, Traced::Binding::sum);
}

Traced operator-(const Traced& a, const Traced& b) {
  return Traced::infix(a.value - b.value, a, " - ", b, Traced::Binding::sum);
}

Traced operator*(const Traced& a, const Traced& b) {
  return Traced::infix(a.value * b.value, a, " * ", b, Traced::Binding::product);
}

Traced operator/(const Traced& a, const Traced& b) {
  return Traced::infix(a.value / b.value, a, " / ", b, Traced::Binding::product);
}

Traced pow(const Traced& base, const Traced& exponent) {
  return Traced::infix(pow(real(base), real(exponent)).value, base, "^", exponent,
                       Traced::Binding::power);
}

Traced operator-(const Traced& a) {
  return Traced::combine(
      -a.value, a, a, [](const Traced::Text& operand, const Traced::Text& /*same*/) {
        return Traced::Text{"-" + operand.within(Traced::Binding::power), Traced::Binding::product};
      });
}

Traced abs(const Traced& a) {
  return Traced::call(abs(real(a)).value, "abs", a);
}

Traced sqrt(const Traced& a) {
  return Traced::call(sqrt(real(a)).value, "sqrt", a);
}

Traced cos(const Traced& a) {
  return Traced::call(cos(real(a)).value, "cos", a);
}

Traced sign(const Traced& a) {
  return Traced::call(sign(real(a)).value, "sign", a);
}

Traced exp(const Traced& a) {
  return Traced::call(exp(real(a)).value, "exp", a);
}

Traced log(const Traced& a) {
  return Traced::call(log(real(a)).value, "log", a);
}

Traced max(const Traced& a, const Traced& b) {
  return Traced::call(max(real(a), real(b)).value, "max", a, &b);
}

Traced min(const Traced& a, const Traced& b) {
  return Traced::call(min(real(a), real(b)).value, "min", a, &b);
}

Traced named(const char* name, const Traced& a) {
  if (a.trace_ == nullptr) {
    return a;
  }  // a plain number has no line to show
  Traced variable;
  variable.bind(name, *a.trace_);
  variable = a;
  return variable;
}

}  // namespace gradus::optim
