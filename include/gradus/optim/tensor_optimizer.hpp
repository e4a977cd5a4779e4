#pragma once

#include "gradus/optim/tensor_rule.hpp"

namespace gradus::optim {

/// Runs a whole-tensor rule: on each parameter, or if it sees everything, on each group.
class TensorOptimizer : public Optimizer {
 public:
  TensorOptimizer(const std::vector<Tensor>& parameters, std::unique_ptr<TensorRule> rule);

  void add_group(const std::vector<Tensor>& parameters, std::string_view changes) override;
  std::string describe(std::size_t group = 0) const override;
  Traits traits() const override { return rules_.front()->traits(); }
  void mark_outer(const std::vector<Tensor>& parameters) override;
  std::vector<Tensor> averaged_weights() const override;
  std::vector<Slot> slots_of(std::size_t parameter) const override;

 protected:
  void add_rule(const std::vector<Tensor>& parameters, std::unique_ptr<TensorRule> rule);
  void update() override { update_all(nullptr); }
  Tensor update_with(const Closure& closure) override;
  TensorMap rule_state() const override;
  void load_rule_state(const TensorMap& saved) override;

 private:
  // A slot holds its tensor, or with none, its number. Parameters that are seen together all have
  // the same t and numbers.
  struct State {
    Index t = 0;
    std::vector<Array> tensors;
    std::vector<double> numbers;
    bool is_outer = false;
  };

  using Places = std::span<const std::size_t>;

  void update_all(const Objective* objective);
  void update_together(Places places, const Objective* objective);
  Tensor as_seen(const Tensor& values) const;
  Value take_slot(Places places, std::size_t slot, std::span<const Tensor> x);
  void keep_slots(Places places, std::span<const Value> slots, Index t);

  std::vector<std::unique_ptr<TensorRule>> rules_;  // one a group
  std::vector<State> states_;                       // one a parameter
};

/// The optimizer of such a rule: `using Lamb = TensorRuleOptimizer<LambRule>`.
template <class Definition>
class TensorRuleOptimizer : public TensorOptimizer {
 public:
  using Options = Definition;
  using TensorOptimizer::add_group;

  explicit TensorRuleOptimizer(const std::vector<Tensor>& parameters, const Options& options = {})
      : TensorOptimizer(parameters, std::make_unique<CompiledTensorRule<Definition>>(options)) {}

  /// Adds parameters with options of their own. Those left out take the rule's defaults.
  void add_group(const std::vector<Tensor>& parameters, const Options& options) {
    add_rule(parameters, std::make_unique<CompiledTensorRule<Definition>>(options));
  }
};

}  // namespace gradus::optim
