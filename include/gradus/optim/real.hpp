#pragma once

#include <cmath>
#include <concepts>
#include <numbers>

#include "gradus/optim/fast_math.hpp"

namespace gradus::optim {

/// The number that an update rule trains with: a float or a double, at no cost.
///
/// On a bare float, `abs(g)` could silently call the integer function, and `exp` would keep the
/// loop scalar. A rule's options and per-step scalars are `Real<double>`, so that `1 - beta` is
/// exact; they narrow where they meet an element.
template <class T>
struct Real {
  static constexpr bool is_float = std::same_as<T, float>;

  constexpr Real(double number = 0) : value(static_cast<T>(number)) {}

  template <std::same_as<double> Wider>
  requires is_float constexpr Real(Real<Wider> scalar) : value(static_cast<T>(scalar.value)) {}

  friend Real operator+(Real a, Real b) { return of(a.value + b.value); }
  friend Real operator-(Real a, Real b) { return of(a.value - b.value); }
  friend Real operator*(Real a, Real b) { return of(a.value * b.value); }
  friend Real operator/(Real a, Real b) { return of(a.value / b.value); }
  friend Real operator-(Real a) { return of(-a.value); }

  /// The reciprocal of a scalar moves out of the loop, and a product is quicker than a quotient.
  template <std::same_as<double> Wider>
  requires is_float friend Real operator/(Real a, Real<Wider> scalar) {
    return a * (1 / scalar.value);
  }

  Real& operator+=(Real other) { return *this = *this + other; }
  Real& operator-=(Real other) { return *this = *this - other; }
  Real& operator*=(Real other) { return *this = *this * other; }
  Real& operator/=(Real other) { return *this = *this / other; }

  friend bool operator==(Real a, Real b) { return a.value == b.value; }
  friend bool operator<(Real a, Real b) { return a.value < b.value; }
  friend bool operator>(Real a, Real b) { return a.value > b.value; }
  friend bool operator<=(Real a, Real b) { return a.value <= b.value; }
  friend bool operator>=(Real a, Real b) { return a.value >= b.value; }

  friend Real abs(Real a) { return of(std::abs(a.value)); }
  friend Real sqrt(Real a) { return of(std::sqrt(a.value)); }
  friend Real sin(Real a) { return of(std::sin(a.value)); }
  friend Real cos(Real a) { return of(std::cos(a.value)); }
  friend Real tan(Real a) { return of(std::tan(a.value)); }
  friend Real atan(Real a) { return of(std::atan(a.value)); }
  friend Real tanh(Real a) { return of(std::tanh(a.value)); }
  friend Real max(Real a, Real b) { return of(a.value < b.value ? b.value : a.value); }
  friend Real min(Real a, Real b) { return of(b.value < a.value ? b.value : a.value); }

  /// `a` where `test` is above 0, and otherwise `b`: a choice that keeps the loop vectorised.
  friend Real if_positive(Real test, Real a, Real b) {
    return of(test.value > 0 ? a.value : b.value);
  }

  friend Real sign(Real a) {
    const T unless_positive = a.value < 0 ? -1 : a.value;  // 0 and NaN stay
    return of(a.value > 0 ? 1 : unless_positive);
  }

  friend Real exp(Real a) {
    if constexpr (is_float) {
      return of(fast::exp2(a.value * std::numbers::log2e_v<float>));
    } else {
      return std::exp(a.value);
    }
  }

  friend Real log(Real a) {
    if constexpr (is_float) {
      constexpr float infinity = std::numeric_limits<float>::infinity();
      const float unless_positive =
          a.value == 0 ? -infinity : std::numeric_limits<float>::quiet_NaN();
      return of(a.value > 0 ? fast::log2(a.value) * std::numbers::ln2_v<float> : unless_positive);
    } else {
      return std::log(a.value);
    }
  }

  friend Real pow(Real base, Real exponent) {
    if constexpr (is_float) {
      return of(fast::pow(base.value, exponent.value));
    } else {
      return std::pow(base.value, exponent.value);
    }
  }

  /// Names a value, so that it is a line of its own when the rule is explained.
  friend Real named(const char* /*name*/, Real a) { return a; }

  static Real of(T number) {
    Real real;
    real.value = number;
    return real;
  }

  T value;
};

}  // namespace gradus::optim
