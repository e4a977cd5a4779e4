#pragma once

#include <concepts>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "gradus/optim/optimizer.hpp"
#include "gradus/runtime/options.hpp"

namespace gradus::optim {

/// Text such as "cosine:warmup=2", whose lengths are in epochs. Or your own function from the steps
/// taken to the factor on the rates, whose text is "custom".
struct Schedule : std::string {
  template <std::convertible_to<std::string_view> Text>
  Schedule(const Text& text) : std::string(std::string_view(text)) {}

  template <std::invocable<Index> Function>
  Schedule(Function function) : std::string("custom"), factor(std::move(function)) {}

  std::function<double(Index steps)> factor;  ///< empty for text
};

/// Scales an optimizer's learning rates as training goes on. Read the result with `optimizer.lr()`.
/// The optimizer must outlive it.
class Scheduler {
 public:
  Scheduler(Optimizer& optimizer, const Schedule& schedule, RunLength length);

  /// From your own function of the number of steps taken.
  Scheduler(Optimizer& optimizer, std::function<double(Index steps)> factor);

  /// Call it after each step of the optimizer.
  void step();

  /// Call it after each epoch, with the validation loss. Only "plateau" listens.
  void observe(double loss);

  /// The schedule with all its options, and the run's length if it depends on that.
  const std::string& describe() const { return description_; }

  TensorMap state_dict() const;
  void load_state_dict(const TensorMap& state);

  /// What a schedule may depend on.
  struct State {
    Index steps = 0;
    Index reductions = 0;
    Index epochs_without_gain = 0;
    double best_loss = std::numeric_limits<double>::infinity();
  };

 private:
  template <class Named>
  void use(const Named& schedule, RunLength length);
  void apply() { optimizer_.set_lr_factor(factor_(state_)); }

  Optimizer& optimizer_;
  std::string description_;
  std::function<double(const State&)> factor_;
  std::function<void(State&, double loss)> observe_;
  State state_;
};

std::vector<HelpEntry> schedule_help();

}  // namespace gradus::optim
