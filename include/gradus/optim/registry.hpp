#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gradus/nn/module.hpp"
#include "gradus/optim/elementwise.hpp"
#include "gradus/optim/tensor_optimizer.hpp"

// Optimizers by name.
namespace gradus::optim {

/// Values for options that an optimizer may have. They stand wherever its text is silent.
using Suggestions = std::map<std::string, double>;

/// An optimizer from text such as "lpsgdm:lr=3e-3,p_max=6" or "mine.rule:lr=0.1". `length` suggests
/// the options `epochs` and `steps_per_epoch`. Any optimizer also takes those of `Extras`.
std::unique_ptr<Optimizer> make(std::string_view text, const std::vector<Tensor>& parameters,
                                RunLength length = {}, Suggestions suggestions = {});

/// A model's embeddings, its first convolution and its last layer, for `Optimizer::mark_outer`.
std::vector<Tensor> outer_weights(const nn::Module& model);

/// The same for a model's parameters, with those weights marked.
template <std::derived_from<nn::Module> Model>
std::unique_ptr<Optimizer> make(std::string_view text, const Model& model, RunLength length = {},
                                Suggestions suggestions = {}) {
  auto optimizer = make(text, model.parameters(), length, std::move(suggestions));
  optimizer->mark_outer(outer_weights(model));
  return optimizer;
}

/// The same over one spare number: to check the text, or to read its options and traits.
std::unique_ptr<Optimizer> make_sample(std::string_view text, RunLength length = {1, 1},
                                       Suggestions suggestions = {});

/// A compiled element-wise rule alone, with no parameters.
std::unique_ptr<Rule> make_rule(std::string_view text, RunLength length = {});

/// Whether such a text sets the learning rate, by name or as its first bare value.
bool gives_rate(std::string_view text);

/// The names of all options that such a text could give, in the order of bare values.
std::vector<std::string> option_names(std::string_view text);

/// Every optimizer that `make` knows by name.
std::vector<HelpEntry> optimizer_help();

namespace detail {

struct Factory {
  HelpEntry help;

  // `choose` sets the options, which start as the defaults.
  std::function<std::unique_ptr<Optimizer>(const std::vector<Tensor>& parameters,
                                           const std::function<void(OptionTable)>& choose)>
      make;
};

template <class Made>
Factory factory_of() {
  using Options = typename Made::Options;
  Options defaults;
  return {
      {Options::name, Options::summary, OptionTable(Options::name, defaults).help()},
      [](const std::vector<Tensor>& parameters, const std::function<void(OptionTable)>& choose) {
        Options options;
        choose(OptionTable(Options::name, options));
        return std::make_unique<Made>(parameters, options);
      }};
}

void add_factory(Factory factory);

}  // namespace detail

/// Lets `make`, and so every tool, find an optimizer of your own. It replaces any of the same name.
/// The class takes `(parameters, options)`, and its `Options` have `name`, `summary` and `declare`.
/// Call this before other threads use the registry.
template <std::derived_from<Optimizer> Made>
void register_optimizer() {
  detail::add_factory(detail::factory_of<Made>());
}

/// The same for the struct of an element-wise rule, and for that of a whole-tensor rule.
template <template <class> class Definition>
void register_rule() {
  register_optimizer<RuleOptimizer<Definition>>();
}

template <class Definition>
void register_rule() {
  register_optimizer<TensorRuleOptimizer<Definition>>();
}

}  // namespace gradus::optim
