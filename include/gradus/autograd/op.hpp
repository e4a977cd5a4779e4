#pragma once

#include <span>
#include <variant>
#include <vector>

#include "gradus/autograd/tensor.hpp"

// An op is a struct: its fields are its settings, and `apply_op` runs it.
//
//     struct Cube {
//       static constexpr const char* name = "cube";
//       static constexpr Keep keeps = Keep::inputs;
//
//       Tensor forward(const Tensor& x) const { return x * x * x; }
//       Tensor derivative(Backward& pass) const { return pass.dy() * 3 * square(pass.input(0)); }
//     };
//
// - `forward` takes the inputs one by one, or as a span. It is made of other ops, and returns a
//   Tensor; or it works on Arrays, and returns one. For several outputs it returns a vector.
// - `derivative` returns the first input's gradient, or returns nothing and calls `pass.add`. It is
//   made of ops on what `pass` gives, and so can itself be differentiated.
// - `keeps` says which values the derivative reads. Without it, all are kept.
// - `fused_derivative`, if there is one, stands in for `derivative` when no higher derivative is
//   wanted. It may use anything, such as what `forward` noted in the op's fields.
// - `is_view`, if true, says that `forward` gives a view of an Array, whatever its layout, and
//   repeats no element.
namespace gradus {

enum class Keep {
  nothing = 0,
  first_input = 1,
  second_input = 2,
  later_inputs = 4,
  inputs = first_input | second_input | later_inputs,
  outputs = 8,
  all = inputs | outputs,
};

constexpr Keep operator|(Keep a, Keep b) {
  return static_cast<Keep>(static_cast<int>(a) | static_cast<int>(b));
}

/// Positions start, start + step, ... along one axis, `count` of them.
struct SliceOf {
  Index axis, start, count, step = 1;
};

class BackwardPass;

/// Where a derivative puts the gradients of its op's inputs, numbered as they were listed.
class InputGradients {
 public:
  InputGradients(const std::shared_ptr<Node>& node, BackwardPass& pass)
      : node_(node), pass_(pass) {}

  bool needs(std::size_t input) const;

  /// That of an input that needs a gradient.
  const Shape& input_shape(std::size_t input) const;

  /// Adds to an input's gradient, summing over any axes that the input was broadcast along.
  /// It does nothing if the input needs none.
  void add(std::size_t input, const Tensor& gradient);

  /// Adds to one slice of it, at the cost of that slice alone.
  void add(std::size_t input, const SliceOf& slice, const Tensor& gradient);

 protected:
  const std::shared_ptr<Node>& node_;

 private:
  BackwardPass& pass_;
};

/// All that a derivative is given.
class Backward : public InputGradients {
 public:
  Backward(const std::shared_ptr<Node>& node, BackwardPass& pass, std::span<Tensor> dy)
      : InputGradients(node, pass), dy_(dy) {}

  /// The gradient of an output; zeros, if nothing used that one.
  const Tensor& dy(std::size_t output = 0) const;
  bool is_used(std::size_t output) const { return output < dy_.size() && dy_[output].defined(); }

  /// The values that the op keeps, with their histories.
  const Tensor& input(std::size_t position) const;
  Tensor output(std::size_t position = 0) const;

  std::size_t input_count() const;
  std::size_t output_count() const { return dy_.size(); }

 private:
  std::span<Tensor> dy_;
};

/// Any op, whatever its struct. Histories and captured graphs hold these.
class Op {
 public:
  using Outputs = std::variant<Array, std::vector<Array>>;

  Op(const char* name, Keep keeps, bool is_view) : name(name), keeps(keeps), is_view(is_view) {}
  virtual ~Op() = default;

  virtual Outputs forward(std::span<const Tensor> inputs) = 0;
  virtual void backward(Backward& pass) const = 0;

  /// A copy, whose `forward` may note what it likes. It is null for an op made of other ops.
  virtual std::shared_ptr<Op> copy_if_primitive() const = 0;

  /// The struct, if it is a `Definition`; otherwise null.
  template <class Definition>
  const Definition* as() const;

  const char* const name;
  const Keep keeps;
  const bool is_view;
};

}  // namespace gradus
