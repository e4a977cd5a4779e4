#pragma once

#include <utility>

#include "gradus/optim/active_loop.hpp"
#include "gradus/optim/rule_contract.hpp"

// Turns the struct of an element-wise rule into a `Rule`. rule_contract.hpp says what it must have.
namespace gradus::optim {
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

  bool wants_full_batch() const override {
    return requires {
      requires Options::wants_full_batch;
    };
  }

  double lp_norm(Index count) const override {
    if constexpr (requires { options_.p(count); }) {
      return options_.p(count).value;
    }
    return NAN;
  }

 private:
  static constexpr std::size_t slot_count = Options::slots.size();
  static constexpr bool has_optional_slot = requires(Options rule) { rule.uses_last_slot(); };
  static_assert(slot_count <= most_slots, "a rule has at most six slots");

  Options options_for(DType dtype, double lr) const {
    Options rule = options_;
    rule.lr = lr;
    detail::raise_guards(rule, dtype);
    return rule;
  }

  Options options_;
};

}  // namespace gradus::optim
