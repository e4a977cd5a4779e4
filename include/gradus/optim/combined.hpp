#pragma once

#include "gradus/optim/optimizer.hpp"
#include "gradus/runtime/options.hpp"

namespace gradus::optim {

/// What can be added to any optimizer. 0 turns each off.
struct Extras {
  double sam = 0;
  Index lookahead = 0;
  double ema = 0;
  bool cautious = false;

  void declare(OptionTable& option) {
    option("sam", sam, range::non_negative, "take the gradient this far uphill", UnspokenAt{0});
    option("lookahead", lookahead, range::non_negative,
           "after this many steps, go half the way back", UnspokenAt{0});
    option("ema", ema, range::below_one, "decay of an average of the weights, to score and save",
           UnspokenAt{0});
    option("cautious", cautious, "drop the parts of a step that go uphill", UnspokenAt{0});
  }

  bool operator==(const Extras&) const = default;
};

/// Optimizers that act as one: groups with different rules, and the extras around their steps.
///
///     Combined optimizer(make("muon", hidden));
///     optimizer.add_group(head, "adamw:lr=1e-3");
class Combined final : public Optimizer {
 public:
  explicit Combined(std::unique_ptr<Optimizer> first, const Extras& extras = {});

  /// Adds the groups of another optimizer, which goes on stepping them.
  void add(std::unique_ptr<Optimizer> other);

  /// Here the text may also be that of another rule, as `make` reads it.
  void add_group(const std::vector<Tensor>& parameters, std::string_view changes) override;

  std::string describe(std::size_t group = 0) const override;
  Traits traits() const override;
  void mark_outer(const std::vector<Tensor>& parameters) override;
  std::vector<Tensor> averaged_weights() const override;
  std::vector<Slot> slots_of(std::size_t parameter) const override;
  double lp_norm(std::size_t parameter) const override;

 private:
  // A group or a parameter, by its optimizer and its number there.
  struct Origin {
    Optimizer* part;
    std::size_t index;
  };

  void adopt_group(Optimizer& part, std::size_t group);
  void check_can_join(const std::vector<Tensor>& parameters) const;
  void update() override;
  Tensor update_with(const Closure& closure) override;
  void step_parts(const std::function<void(Optimizer& part)>& step);
  void finish_step(std::size_t place, const Array& before);
  TensorMap rule_state() const override;
  void load_rule_state(const TensorMap& state) override;

  std::vector<std::unique_ptr<Optimizer>> parts_;
  std::vector<Origin> group_origins_;
  std::vector<Origin> parameter_origins_;
  Extras extras_;
  std::vector<Array> slow_weights_;  // of each parameter, from its first update on
  std::vector<Array> averages_;
};

}  // namespace gradus::optim
