#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gradus/autograd/state_dict.hpp"
#include "gradus/optim/followed.hpp"
#include "gradus/runtime/options.hpp"

namespace gradus::optim {

/// How long training will be. Schedules and the l_p rules need to know.
struct RunLength {
  Index epochs = 0;
  Index steps_per_epoch = 0;
};

/// What one element's step depends on.
enum class Sees {
  elements,    ///< that element alone
  tensors,     ///< its whole parameter
  matrices,    ///< the same, as a matrix [first axis, the rest] if it has two axes or more
  everything,  ///< all parameters of its group
};

/// What an optimizer asks of the loop or the tool that drives it.
struct Traits {
  Sees sees = Sees::tensors;
  bool needs_closure = false;     ///< it reads the loss, or evaluates it again
  bool wants_full_batch = false;  ///< noise in the gradient misleads it
  bool has_one_group = false;     ///< its step is right only if no other parameter moves
};

/// A part of the state that an optimizer keeps for a parameter.
struct Slot {
  const char* name;
  Tensor values;  ///< undefined before the first update
};

/// Moves parameters against their gradients. They come in groups, each with its own options.
class Optimizer {
 public:
  /// Clears the gradients, computes the loss, calls `backward` and returns the loss.
  using Closure = std::function<Tensor()>;

  virtual ~Optimizer() = default;
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;

  void zero_grad();

  /// Updates each parameter that has a gradient, and leaves the gradients as they are.
  void step();

  /// Calls `closure`, updates, and returns the loss from before. Some rules call it again.
  Tensor step(const Closure& closure);

  /// Adds parameters whose options are the first group's, but for `changes`: "lr=1e-4,eps=1e-6".
  virtual void add_group(const std::vector<Tensor>& parameters, std::string_view changes) = 0;

  std::size_t group_count() const { return base_lrs_.size(); }

  /// The rate of the next step: the group's own, times the schedule's factor.
  double lr(std::size_t group = 0) const { return base_lr(group) * lr_factor_; }
  double base_lr(std::size_t group = 0) const;
  void set_lr(double lr);
  void set_lr(double lr, std::size_t group);
  double lr_factor() const { return lr_factor_; }
  void set_lr_factor(double factor);

  /// The rule and the options that a group was given, in the grammar that `make` reads.
  virtual std::string describe(std::size_t group = 0) const = 0;

  /// All groups' parameters, in the order given, each once.
  const std::vector<Tensor>& parameters() const { return parameters_; }

  /// The group of the parameter at this place in `parameters()`.
  std::size_t group_of(std::size_t parameter) const { return groups_[parameter]; }

  /// The place of `parameter` in `parameters()`, if it is there.
  std::optional<std::size_t> place_of(const Tensor& parameter) const;

  Index steps_taken() const { return steps_taken_; }

  /// All that a later step depends on. It may share memory with the optimizer.
  TensorMap state_dict() const;

  /// Restores what the same rule saved over the same parameters. After an error, nothing changed.
  void load_state_dict(const TensorMap& state);

  virtual Traits traits() const { return {}; }

  /// Marks the parameters that are no hidden matrices, whatever their shapes. Muon leaves them out.
  virtual void mark_outer(const std::vector<Tensor>& /*parameters*/) {}

  // Some rules train one set of weights, and mean an average to be scored and saved.

  /// One for each parameter, undefined where there is none. Empty for a rule with no average.
  virtual std::vector<Tensor> averaged_weights() const { return {}; }

  /// Puts the averages into the parameters, unless it has just done so, and returns whether there
  /// were any. Here and in `train`, frozen parameters stay as they are.
  bool eval();

  /// Puts the trained weights back, except where the averages have been edited. `step` does so too.
  void train();

  // For the tools.

  virtual std::vector<Slot> slots_of(std::size_t /*parameter*/) const { return {}; }

  /// The p of an l_p rule's last step, or before any, of its first. NaN for any other rule.
  virtual double lp_norm(std::size_t /*parameter*/) const { return NAN; }

  /// Has the step under way, or else the next, write down its arithmetic. No bit of it changes.
  void follow(std::shared_ptr<Followed> element) const { followed_.push_back(std::move(element)); }
  const std::vector<std::shared_ptr<Followed>>& followed() const { return followed_; }

 protected:
  Optimizer() = default;
  Optimizer(Optimizer&&) = default;

  /// Starts a group. A parameter that is listed twice in it is kept once.
  void add_parameters(const std::vector<Tensor>& parameters, double lr);

  /// The `changes` of `add_group`, for `OptionTable::assign`.
  static Spec group_changes(std::string_view changes);

  /// One step, from the gradients that are there.
  virtual void update() = 0;

  /// One step of a rule that chooses where to evaluate the loss.
  virtual Tensor update_with(const Closure& closure);

  virtual TensorMap rule_state() const = 0;
  virtual void load_rule_state(const TensorMap& state) = 0;

 private:
  TensorMap own_state() const;
  void end_step();

  std::vector<Tensor> parameters_;
  std::vector<std::size_t> groups_;
  std::vector<double> base_lrs_;
  double lr_factor_ = 1;
  Index steps_taken_ = 0;
  TensorMap set_aside_;  // between `eval` and `train`: "3.trained", "3.averaged" and so on
  mutable std::vector<std::shared_ptr<Followed>> followed_;
};

}  // namespace gradus::optim
