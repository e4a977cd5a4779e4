#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "gradus/array/dtype.hpp"
#include "gradus/optim/real.hpp"
#include "gradus/optim/traced.hpp"
#include "gradus/runtime/isa.hpp"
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
// This header compiles such a struct twice: with `Real` into the vectorised loop that trains, and
// with `Traced` into the explanation.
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
};

namespace detail {

// Only the first `Used` slots are in memory. The update sees 0 for any other.
template <class T, std::size_t Used, class Update, std::size_t... Slot>
inline void update_element(const Update& update, const Piece& piece, Index i,
                           std::index_sequence<Slot...>) {
  auto x = Real<T>::of(static_cast<T*>(piece.x)[i]);
  [[maybe_unused]] std::array<Real<T>, sizeof...(Slot)> state{
      Real<T>::of(Slot < Used ? static_cast<T*>(piece.slots[Slot])[i] : 0)...};
  update(x, Real<T>::of(static_cast<const T*>(piece.g)[i]), std::get<Slot>(state)...);
  static_cast<T*>(piece.x)[i] = x.value;
  ((Slot < Used ? void(static_cast<T*>(piece.slots[Slot])[i] = std::get<Slot>(state).value)
                : void()),
   ...);
}

// The one loop behind every rule: a single pass over memory.
template <class T, std::size_t Used, std::size_t Slots, class Update>
[[gnu::flatten]] void update_loop(const Update update, const Piece piece) {
#pragma omp simd
  for (Index i = 0; i < piece.size; ++i) {
    update_element<T, Used>(update, piece, i, std::make_index_sequence<Slots>());
  }
}

#if defined(__x86_64__)
// `flatten` inlines the loop, which then takes on the instruction set.
template <class Loop>
[[gnu::target("avx2,fma"), gnu::flatten]] void run_with_avx2(const Loop& loop) {
  loop();
}

template <class Loop>
[[gnu::target("avx512f,avx512dq,avx512vl,avx512bw,fma"), gnu::flatten]] void run_with_avx512(
    const Loop& loop) {
  loop();
}
#endif

template <class Loop>
void run_with_active_isa(const Loop& loop) {
#if defined(__x86_64__)
  if (active_isa() == Isa::avx512) {
    return run_with_avx512(loop);
  }
  if (active_isa() == Isa::avx2) {
    return run_with_avx2(loop);
  }
#endif
  loop();
}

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

// Gives each traced option its name.
struct OptionNamer {
  void operator()(std::string_view name, Traced& field, auto&&... /*rest*/) {
    field.bind(std::string(name), trace);
  }
  void operator()(std::string_view /*name*/, std::integral auto& /*field*/, auto&&... /*rest*/) {}

  Trace& trace;
};

}  // namespace detail

template <template <class> class Definition>
class CompiledRule final : public Rule {
 public:
  using Options = Definition<Real<double>>;

  explicit CompiledRule(const Options& options) : options_(options) {}

  std::unique_ptr<Rule> clone() const override { return std::make_unique<CompiledRule>(options_); }

  OptionTable options() override { return {Options::name, options_}; }

  void validate() override {
    options().validate();
    if constexpr (requires { options_.check(); }) {
      options_.check();
    }
  }

  std::span<const char* const> slots() const override {
    if constexpr (has_optional_slot) {
      return {Options::slots.data(), options_.uses_last_slot() ? slot_count : slot_count - 1};
    }
    return Options::slots;
  }

  void update(double lr, Step<Index> step, const Piece& piece) const override {
    Options rule = options_for(piece.dtype, lr);
    const auto element = rule.update(Step<Real<double>>{static_cast<double>(step.t), step.count});
    with_float_type(piece.dtype, [&]<class T>(T) {
      if (slots().size() == slot_count) {
        detail::run_with_active_isa(
            [&] { detail::update_loop<T, slot_count, slot_count>(element, piece); });
      } else if constexpr (has_optional_slot) {
        detail::run_with_active_isa(
            [&] { detail::update_loop<T, slot_count - 1, slot_count>(element, piece); });
      }
    });
  }

  Trace trace(double lr, Step<Index> step, double& x, double g,
              std::span<double> state) const override {
    Options given = options_for(DType::f64, lr);
    Definition<Traced> rule;
    OptionTable(Options::name, rule).copy_values(OptionTable(Options::name, given));

    Trace lines;
    detail::OptionNamer namer{lines};
    rule.declare(namer);
    const auto variable = [&](const char* name, double value) {
      Traced number(value);
      number.bind(name, lines);
      return number;
    };
    const auto element =
        rule.update(Step<Traced>{variable("t", static_cast<double>(step.t)), step.count});
    Traced parameter = variable("x", x);
    [&]<std::size_t... Slot>(std::index_sequence<Slot...>) {
      std::array<Traced, slot_count> slots{
          variable(Options::slots[Slot], Slot < state.size() ? state[Slot] : 0)...};
      element(parameter, variable("g", g), slots[Slot]...);
      std::transform(slots.begin(), slots.begin() + state.size(), state.begin(),
                     [](const Traced& slot) { return slot.value; });
    }
    (std::make_index_sequence<slot_count>());
    x = parameter.value;
    return lines;
  }

 private:
  static constexpr std::size_t slot_count = Options::slots.size();
  static constexpr bool has_optional_slot = requires(Options rule) { rule.uses_last_slot(); };
  static_assert(slot_count <= most_slots, "a rule has at most six slots");

  Options options_for(DType dtype, double lr) const {
    Options rule = options_;
    rule.lr = lr;
    with_float_type(dtype, [&]<class T>(T) {
      detail::GuardRaiser<T> raiser;
      rule.declare(raiser);
    });
    return rule;
  }

  Options options_;
};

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
