#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <span>
#include <string_view>

#include "gradus/array/dtype.hpp"
#include "gradus/optim/real.hpp"
#include "gradus/optim/traced.hpp"
#include "gradus/runtime/options.hpp"

// An element-wise update rule is written once, as a struct template over its scalar type:
//
//   name, summary   what it is called, and one line about it
//   slots           the names of its state, each one number per element, starting at 0
//   fields          its options with their defaults, `lr` first
//   declare         each option's range and meaning
//   update          computes the step's scalars, and returns the update of one element
//
// It may also have `uses_last_slot()`, where an option turns that state off, and `check()`, which
// throws if options do not go together. rules/adam.hpp is a good one to start from.
//
// rule.hpp compiles such a struct twice: with `Real` into the vectorised loop that trains,
// and with `Traced` into the explanation.
namespace gradus::optim {

/// Where training is. Both count from 1.
template <class Scalar>
struct Step {
  Scalar t;     ///< this parameter's updates: it gets none while it has no gradient
  Index count;  ///< the optimizer's steps
};

inline constexpr std::size_t most_slots = 6;

/// The range of an option that keeps a denominator above 0: `Guard{range::non_negative}`.
/// The square of a tiny gradient is rounded to 0, so the update sees such an option as at least the
/// root of the smallest normal number. That is 1e-19 in f32, and 1e-154 in f64.
struct Guard : OptionRange {};

/// A run of elements to update, with their gradients and state.
struct Piece {
  DType dtype;
  Index size;
  void* x;
  const void* g;
  std::array<void*, most_slots> slots;
};

/// A rule with its options, whatever its type.
class Rule {
 public:
  virtual ~Rule() = default;

  virtual std::unique_ptr<Rule> clone() const = 0;
  virtual OptionTable options() = 0;
  virtual void validate() = 0;

  /// The names of the state that these options need.
  virtual std::span<const char* const> slots() const = 0;

  virtual void update(double lr, Step<Index> step, const Piece& piece) const = 0;

  /// The same update for one element, line by line. It changes `x` and `state`.
  virtual Trace trace(double lr, Step<Index> step, double& x, double g,
                      std::span<double> state) const = 0;

  virtual bool wants_full_batch() const { return false; }

  /// The p of an l_p rule, in the optimizer's step `count`. NaN for any other rule.
  virtual double lp_norm(Index /*count*/) const { return NAN; }
};

namespace detail {

// Raises each `Guard` to the least that works in T.
template <class T>
struct GuardRaiser {
  template <class Range>
  void operator()(std::string_view /*name*/, auto& field, const Range& /*range*/,
                  auto&&... /*meaning*/) {
    if constexpr (std::is_same_v<Range, Guard>) {
      field.value = std::max<double>(field.value, std::sqrt(std::numeric_limits<T>::min()));
    }
  }
};

template <class Options>
void raise_guards(Options& rule, DType dtype) {
  with_float_type(dtype, [&]<class T>(T) {
    GuardRaiser<T> raiser;
    rule.declare(raiser);
  });
}

}  // namespace detail

/// For a rule's `slots`: `slot_names("m", "v")`, or `slot_names()` for none.
constexpr auto slot_names(auto... names) {
  return std::array<const char*, sizeof...(names)>{names...};
}

/// Weight decay as an L2 penalty: it joins the gradient, and the rule then rescales both.
template <class Number, class Scalar>
void add_l2_penalty(Number& g, const Number& x, const Scalar& weight_decay) {
  if (weight_decay != 0) {
    g = g + weight_decay * x;
  }
}

/// Decoupled weight decay: the parameter shrinks, whatever the rule does with the gradient.
template <class Number, class Scalar>
void decay_weight(Number& x, const Scalar& lr, const Scalar& weight_decay) {
  if (weight_decay != 0) {
    x = (1 - lr * weight_decay) * x;
  }
}

}  // namespace gradus::optim
