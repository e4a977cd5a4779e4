#pragma once

#include <string>
#include <vector>

#include "gradus/array/dims.hpp"

namespace gradus::optim {

/// How much of a value comes from the term that keeps a denominator above 0. That is any variable
/// named `eps`, `epsilon` or `delta`.
struct EpsilonShare {
  std::string name;
  double share = 0;
};

/// One assignment of an update rule: `name = symbols = numbers = value`.
struct TraceLine {
  std::string name;
  std::string symbols;
  std::string numbers;
  double value = 0;
  double change = 0;            ///< what it added to the variable, even if that was rounded away
  EpsilonShare in_denominator;  ///< the largest in any of its denominators

  bool has_tensor_function = false;  ///< such as `norm`, for which `numbers` has the result

  // Of a line that assigns a whole tensor.
  Shape shape = {};
  std::vector<double> elements = {};  ///< row-major; only of a small one
  bool is_norm = false;  ///< it is not shaped like the parameter, so `value` is its norm
};

using Trace = std::vector<TraceLine>;

/// The number that an update rule is explained with. It has the operations of `Real`, computes in
/// double, and also writes out its formula. Assigning to a variable adds a line to the trace.
class Traced {
 public:
  Traced(double number = 0);
  Traced(const Traced&) = default;

  /// Makes this a variable that reports to `trace`.
  void bind(std::string name, Trace& trace);

  /// Makes a variable a formula that holds only its name, so that assigning to it adds no line.
  void unbind();

  Traced& operator=(const Traced& other);
  Traced& operator+=(const Traced& other) { return *this = *this + other; }
  Traced& operator-=(const Traced& other) { return *this = *this - other; }
  Traced& operator*=(const Traced& other) { return *this = *this * other; }
  Traced& operator/=(const Traced& other) { return *this = *this / other; }

  friend Traced operator+(const Traced& a, const Traced& b);
  friend Traced operator-(const Traced& a, const Traced& b);
  friend Traced operator*(const Traced& a, const Traced& b);
  friend Traced operator/(const Traced& a, const Traced& b);
  friend Traced operator-(const Traced& a);

  friend bool operator==(const Traced& a, const Traced& b) { return a.value == b.value; }
  friend bool operator<(const Traced& a, const Traced& b) { return a.value < b.value; }
  friend bool operator>(const Traced& a, const Traced& b) { return a.value > b.value; }
  friend bool operator<=(const Traced& a, const Traced& b) { return a.value <= b.value; }
  friend bool operator>=(const Traced& a, const Traced& b) { return a.value >= b.value; }

  friend Traced abs(const Traced& a);
  friend Traced sqrt(const Traced& a);
  friend Traced sin(const Traced& a);
  friend Traced cos(const Traced& a);
  friend Traced tan(const Traced& a);
  friend Traced atan(const Traced& a);
  friend Traced tanh(const Traced& a);
  friend Traced max(const Traced& a, const Traced& b);
  friend Traced min(const Traced& a, const Traced& b);
  friend Traced if_positive(const Traced& test, const Traced& a, const Traced& b);
  friend Traced sign(const Traced& a);
  friend Traced exp(const Traced& a);
  friend Traced log(const Traced& a);
  friend Traced pow(const Traced& base, const Traced& exponent);
  friend Traced named(const char* name, const Traced& a);

  /// A function of whole tensors. One element's numbers cannot show it, so they show its result.
  static Traced of_tensors(double result, const char* function,
                           const std::vector<Traced>& operands);

  double value;

 private:
  // How tightly a formula holds together, which decides where it needs brackets.
  enum class Binding { sum, product, power, atom };

  struct Text {
    std::string text;
    Binding binding = Binding::atom;

    std::string within(Binding needed) const;
  };

  Text symbols() const;
  Text numbers() const;
  void take_notes_from(const Traced& operand);

  // The result of an operation, whose text `write` makes from that of its operands.
  template <class Write>
  static Traced combine(double result, const Traced& a, const Traced& b, Write write);
  static Traced infix(double result, const Traced& a, const char* sign, const Traced& b,
                      Binding binding);
  static Traced sum(const Traced& a, const char* sign, const Traced& b, double added);
  static Traced choice(double result, const char* function, const std::vector<Traced>& operands);
  static Traced call(double result, const char* function, const std::vector<Traced>& operands);

  std::string name_;  // of a variable
  Text symbols_;      // of a formula; empty for a plain number
  Text numbers_;
  Trace* trace_ = nullptr;

  std::string added_to_;  // of a formula `variable + term`: the variable's name, and the term
  double added_ = 0;
  EpsilonShare epsilon_;
  EpsilonShare in_denominator_;
  bool has_tensor_function_ = false;
};

}  // namespace gradus::optim
