#pragma once

#include "gradus/optim/optimizer.hpp"
#include "gradus/optim/rule.hpp"

namespace gradus::optim {

/// Runs an element-wise rule over all parameters, in one parallel region.
class ElementwiseOptimizer : public Optimizer {
 public:
  /// What the optimizer keeps for one parameter.
  struct State {
    Index t = 0;               ///< updates so far
    std::vector<Array> slots;  ///< shaped like the parameter; none before its first update
  };

  ElementwiseOptimizer(const std::vector<Tensor>& parameters, std::unique_ptr<Rule> rule);

  void add_group(const std::vector<Tensor>& parameters, std::string_view changes) override;
  std::string describe(std::size_t group = 0) const override;
  Traits traits() const override {
    return {.sees = Sees::elements, .wants_full_batch = rules_[0]->wants_full_batch()};
  }
  std::vector<Slot> slots_of(std::size_t parameter) const override;
  double lp_norm(std::size_t parameter) const override;

  /// For the parameter at this place in `parameters()`.
  const Rule& rule_of(std::size_t parameter) const { return *rules_[group_of(parameter)]; }
  const State& state_of(std::size_t parameter) const { return states_[parameter]; }

 protected:
  void add_rule(const std::vector<Tensor>& parameters, std::unique_ptr<Rule> rule);
  void update() override;
  TensorMap rule_state() const override;
  void load_rule_state(const TensorMap& state) override;

 private:
  void explain(Followed& element) const;

  std::vector<std::unique_ptr<Rule>> rules_;  // one a group
  std::vector<State> states_;                 // one a parameter
};

template <template <class> class Definition>
std::unique_ptr<Rule> compile_rule(const Definition<Real<double>>& options) {
  return std::make_unique<CompiledRule<Definition>>(options);
}

/// The optimizer of a rule: `using Adam = RuleOptimizer<AdamRule>`.
template <template <class> class Definition>
class RuleOptimizer : public ElementwiseOptimizer {
 public:
  using Options = Definition<Real<double>>;
  using ElementwiseOptimizer::add_group;

  explicit RuleOptimizer(const std::vector<Tensor>& parameters, const Options& options = {})
      : ElementwiseOptimizer(parameters, compile_rule<Definition>(options)) {}

  /// Adds parameters with options of their own. Those left out take the rule's defaults.
  void add_group(const std::vector<Tensor>& parameters, const Options& options) {
    add_rule(parameters, compile_rule<Definition>(options));
  }
};

}  // namespace gradus::optim
