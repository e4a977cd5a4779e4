#pragma once

#include <optional>

#include "gradus/nn/module.hpp"
#include "gradus/optim/explained_step.hpp"
#include "gradus/optim/probe.hpp"

namespace gradus::optim {

/// One training step, as one weight saw it.
struct WatchedStep {
  Index step = 0;  ///< the optimizer's, from 1
  double unclipped_gradient = 0;
  double base_lr = 0;
  double lr = 0;  ///< after the schedule
  ExplainedStep explained;
  double stored = 0;  ///< the weight that the training kernel wrote, in the model's own type
};

std::string to_text(const WatchedStep& step);

/// Explains each step of one weight of a model, from its real gradient, rate and state.
class Watch final : public Probe {
 public:
  using Listener = std::function<void(const WatchedStep&)>;

  /// `weight` is a key and a position, as in "1.weight[3,5]". The optimizer must
  /// outlive the watch. `listener` hears of each step in which the weight has a gradient.
  Watch(const nn::Module& model, const Optimizer& optimizer, std::string_view weight,
        Listener listener);

  /// The names of the values in each step's `state`.
  std::span<const char* const> slots() const { return slots_; }

  void before_clipping() override;
  void before_step() override;
  void after_step() override;

 private:
  const Optimizer& optimizer_;
  Tensor parameter_;
  Index position_;
  std::size_t group_ = 0;
  std::vector<const char*> slots_;
  Listener listener_;

  // Of the step under way.
  std::optional<double> unclipped_gradient_;
  std::shared_ptr<Followed> followed_;
  WatchedStep step_;
};

}  // namespace gradus::optim
