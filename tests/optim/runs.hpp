#pragma once

#include "gradus/optim/scheduler.hpp"
#include "ops/checks.hpp"

namespace gradus::testing {

inline TensorMap read_fixture(const std::string& name) {
  return load_tensors(GRADUS_SOURCE_DIR "/tests/fixtures/" + name + ".safetensors");
}

/// Every element-wise rule at its defaults, and with the options that give it more state.
inline std::vector<std::string> elementwise_rules() {
  std::vector<std::string> rules{"sgd:momentum=0.9", "adam:amsgrad=1", "adamw:amsgrad=1"};
  for (const HelpEntry& entry : optim::optimizer_help()) {
    if (optim::make_sample(entry.name)->traits().sees == optim::Sees::elements) {
      rules.push_back(entry.name);
    }
  }
  return rules;
}

inline constexpr auto example_rules = GRADUS_SOURCE_DIR "/examples/rules/";

/// Every registered optimizer, each of the extras, and a text rule.
inline std::vector<std::string> all_optimizers() {
  std::vector<std::string> all{"sgd:momentum=0.9,sam=0.1",
                               "adam:lookahead=3",
                               "adam:ema=0.9",
                               "muon:cautious=1",
                               "schedule-free-sgd:lr=0.1,ema=0.5,lookahead=2",
                               concat_text(example_rules, "lamb.rule")};
  std::ranges::transform(optim::optimizer_help(), std::back_inserter(all), &HelpEntry::name);
  return all;
}

/// One step on this loss.
inline Tensor step_on(optim::Optimizer& optimizer, const std::function<Tensor()>& loss_of) {
  return optimizer.step([&] {
    optimizer.zero_grad();
    Tensor loss = loss_of();
    loss.backward();
    return loss;
  });
}

inline constexpr optim::RunLength usual_length{.epochs = 4, .steps_per_epoch = 5};

inline Tensor parameter(const Tensor& values) {
  return values.detach().clone().requires_grad_();
}

/// A step for each row of `gradients`. Returns `x` after each, a row a step.
inline Tensor take_steps(optim::Optimizer& optimizer, const Tensor& x, const Tensor& gradients) {
  std::vector<Tensor> path;
  for (Index step = 0; step < gradients.size(0); ++step) {
    x.set_grad(gradients[step].to(x.dtype()));
    optimizer.step();
    path.push_back(x.detach().clone());
  }
  return stack(path);
}

inline Tensor path_of(const std::string& rule, const Tensor& start, const Tensor& gradients,
                      optim::RunLength length = usual_length) {
  const Tensor x = parameter(start);
  return take_steps(*optim::make(rule, {x}, length), x, gradients);
}

}  // namespace gradus::testing
