#pragma once

#include "gradus/optim/worksheet.hpp"
#include "gradus/runtime/options.hpp"

namespace gradus::optim {

struct LbfgsOptions {
  static constexpr auto name = "lbfgs";
  static constexpr auto summary = "quasi-Newton steps from recent changes of the gradient";

  double lr = 1;
  Index max_iter = 20;
  Index max_eval = 0;
  double tolerance_grad = 1e-7;
  double tolerance_change = 1e-9;
  Index history_size = 100;
  bool strong_wolfe = false;

  void declare(OptionTable& option) {
    option("lr", lr, range::non_negative, "step length, or the line search's first");
    option("max_iter", max_iter, range::from_one, "iterations in one step");
    option("max_eval", max_eval, range::non_negative,
           "evaluations in one step; 0 for 1.25 max_iter");
    option("tolerance_grad", tolerance_grad, range::non_negative, "stop at a gradient this small");
    option("tolerance_change", tolerance_change, range::non_negative,
           "stop at a change this small");
    option("history_size", history_size, range::from_one, "pairs of changes remembered");
    option("strong_wolfe", strong_wolfe, "search along each direction");
  }
};

/// Limited-memory BFGS (Liu and Nocedal, 1989), with PyTorch's options and stopping rules.
/// It suits smooth losses over the whole data set, has one group, and needs `step(closure)`.
class Lbfgs final : public Optimizer {
 public:
  using Options = LbfgsOptions;

  explicit Lbfgs(const std::vector<Tensor>& parameters, const Options& options = {});

  void add_group(const std::vector<Tensor>& parameters, std::string_view changes) override;
  std::string describe(std::size_t group = 0) const override;

  Traits traits() const override {
    return {.sees = Sees::everything,
            .needs_closure = true,
            .wants_full_batch = true,
            .has_one_group = true};
  }

 private:
  // How the parameters (s) and the gradient (y) changed in one iteration.
  struct Change {
    Tensor s, y;
    double curvature = 0;  // s · y
  };

  void update() override {}  // `step` refuses, as there is no closure
  Tensor update_with(const Closure& closure) override;
  TensorMap rule_state() const override;
  void load_rule_state(const TensorMap& state) override;

  void remember(const Value& g, const Worksheet& sheet);
  Value two_loops(const Value& g, const Worksheet& sheet) const;
  Value direction(const Value& g, const Worksheet& sheet) const;

  Options options_;
  std::vector<Change> history_;
  Tensor last_move_, last_gradient_;  // undefined before the first iteration
};

}  // namespace gradus::optim
