#pragma once

#include <cmath>

#include "gradus/autograd/tensor.hpp"
#include "gradus/optim/traced.hpp"

namespace gradus::optim {

namespace detail {
struct Cell;
}

/// What a whole-tensor rule computes with: a number or a tensor, with no history.
///
/// It has the operations of `Real`, element by element, and sums. Tensors that meet must have the
/// same shape. Lines between two sums run as one pass over memory. When a step is explained,
/// assigning to a variable adds a line, as it does with `Traced`.
class Value {
 public:
  Value(double number = 0) : value(number) {}

  /// These share the memory, which must not change while the value is in use. Several tensors count
  /// as one vector, end to end.
  explicit Value(const Tensor& tensor) : Value(std::span(&tensor, 1)) {}
  explicit Value(std::span<const Tensor> parts);

  /// Takes over state, whose memory a later value of it may then use.
  static Value taking(std::span<Array> parts);

  Value(const Value&) = default;
  Value(Value&&) = default;
  Value& operator=(const Value& other);
  Value& operator+=(const Value& other) { return *this = *this + other; }
  Value& operator-=(const Value& other) { return *this = *this - other; }
  Value& operator*=(const Value& other) { return *this = *this * other; }
  Value& operator/=(const Value& other) { return *this = *this / other; }

  bool is_number() const { return cell_ == nullptr; }
  Index numel() const;
  Shape shape() const;
  Index size(Index axis) const;

  /// The values, computed now. Do not edit them.
  Tensor tensor() const;
  std::vector<Tensor> parts() const;

  /// The same values, in memory that nothing else will change.
  Value owned() const;

  /// Overwrites these tensors, which must be shaped like it.
  void write_to(std::span<const Tensor> targets) const;

  friend Value operator+(const Value& a, const Value& b);
  friend Value operator-(const Value& a, const Value& b);
  friend Value operator*(const Value& a, const Value& b);
  friend Value operator/(const Value& a, const Value& b);
  friend Value operator-(const Value& a);

  // Only numbers can be compared. For elements there is `if_positive`.
  friend bool operator==(const Value& a, const Value& b) { return a.number() == b.number(); }
  friend auto operator<=>(const Value& a, const Value& b) { return a.number() <=> b.number(); }

  friend Value abs(const Value& a);
  friend Value sign(const Value& a);
  friend Value sqrt(const Value& a);
  friend Value exp(const Value& a);
  friend Value log(const Value& a);
  friend Value sin(const Value& a);
  friend Value cos(const Value& a);
  friend Value tan(const Value& a);
  friend Value atan(const Value& a);
  friend Value tanh(const Value& a);
  friend Value pow(const Value& base, const Value& exponent);
  friend Value max(const Value& a, const Value& b);
  friend Value min(const Value& a, const Value& b);
  friend Value if_positive(const Value& test, const Value& a, const Value& b);
  friend Value named(const char* name, const Value& a);

  // Numbers from all the elements. In f32, their squares neither overflow nor vanish.
  friend Value sum(Value a);
  friend Value mean(Value a);
  friend Value dot(const Value& a, const Value& b);
  friend Value norm(Value a);
  friend Value rms(Value a);  ///< the root of the mean square

  /// This value, which an explanation will call `function(operands...)`.
  Value as_result_of(const char* function, std::initializer_list<Value> operands) const;

  double value;  ///< of a number; NaN for a tensor

 private:
  friend class Worksheet;
  friend struct Arithmetic;

  // Where a followed element is, among all those of the parameters at hand.
  struct Spot {
    Trace* lines;
    Index position;
    Index elements;
  };

  // The same arithmetic on a followed element.
  struct Shadow {
    Traced number;
    Spot spot;
  };

  double number() const;
  Traced shadow(std::size_t i, const Spot& spot) const;
  double seen_from(const Spot& spot) const;
  void describe_in(TraceLine& line, const Spot& spot) const;

  std::shared_ptr<detail::Cell> cell_;
  double factor_ = 1;  // on the cell, so that a product with a number costs nothing
  std::vector<Shadow> shadows_;
};

/// Any function of tensors, as an operation on values: `applied("flip", flip, m)`.
template <class Function, std::same_as<Value>... Values>
Value applied(const char* name, const Function& function, const Values&... operands) {
  return Value(function(operands.tensor()...)).as_result_of(name, {operands...});
}

}  // namespace gradus::optim
