#include "gradus/optim/registry.hpp"

#include "gradus/nn/layers.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/optim/combined.hpp"
#include "gradus/optim/lbfgs.hpp"
#include "gradus/optim/rules.hpp"
#include "gradus/optim/text_rule.hpp"

namespace gradus::optim {
namespace {

using detail::Factory;

template <class... Made>
std::vector<Factory> factories_of() {
  return {detail::factory_of<Made>()...};
}

std::vector<Factory>& registry() {
  static std::vector<Factory> factories =
      factories_of<Sgd, Adam, RmsProp, Adagrad, RmsPropVariant, ScAdagrad, ScRmsProp, Lpsgd, Lpsgdm,
                   AdamW, Lion, SignSgd, Adadelta, Adamax, NAdam, RAdam, Yogi, Adan, Adopt,
                   AdEMAMix, Lars, Lamb, NovoGrad, Adafactor, Muon, Shampoo, Soap, Prodigy, Dog,
                   Polyak, ScheduleFreeSgd, ScheduleFreeAdamW, Sophia, Rprop, Newton, Lbfgs>();
  return factories;
}

bool names_file(const std::string& name) {
  return name.ends_with(".rule");
}

Factory factory_of_file(const std::string& path) {
  const std::shared_ptr<TensorRule> defaults = read_rule(path);
  return {{path, "", defaults->options().help()},
          [defaults](const std::vector<Tensor>& parameters, const auto& choose) {
            std::unique_ptr<TensorRule> rule = defaults->clone();
            choose(rule->options());
            return std::make_unique<TensorOptimizer>(parameters, std::move(rule));
          }};
}

Factory factory_for(const std::string& name) {
  if (names_file(name)) {
    return factory_of_file(name);
  }
  std::vector<std::string> known;
  for (const Factory& factory : registry()) {
    if (factory.help.name == name) {
      return factory;
    }
    known.push_back(factory.help.name);
  }
  throw_unless(name.find('.') == std::string::npos, "unknown optimizer '", name,
               "'; the name of a rule's file must end in .rule");
  throw_unknown_name("optimizer", name, known);
}

}  // namespace

std::unique_ptr<Optimizer> make(std::string_view text, const std::vector<Tensor>& parameters,
                                RunLength length, Suggestions suggestions) {
  const Spec spec = Spec::parse(text);
  if (!names_file(spec.name)) {  // there, an option has the value that the user wrote
    suggestions.emplace("epochs", length.epochs);
    suggestions.emplace("steps_per_epoch", length.steps_per_epoch);
  }
  Extras extras;
  auto optimizer = factory_for(spec.name).make(parameters, [&](OptionTable options) {
    for (const auto& [name, value] : suggestions) {
      options.fill_in(name, value);
    }
    OptionTable extra_options(spec.name, extras);
    Spec own;
    Spec extra;
    for (const auto& argument : spec.arguments) {
      const bool is_own = argument.first.empty() || options.has(argument.first);
      if (!is_own && !extra_options.has(argument.first)) {
        throw_unknown_name(spec.name + " option", argument.first, option_names(spec.name));
      }
      (is_own ? own : extra).arguments.push_back(argument);
    }
    options.assign(own);
    extra_options.assign(extra);
  });
  if (extras == Extras()) {
    return optimizer;
  }
  return std::make_unique<Combined>(std::move(optimizer), extras);
}

std::vector<Tensor> outer_weights(const nn::Module& model) {
  std::vector<Tensor> outer;
  Tensor last_matrix;
  model.for_each_module([&](const std::string& /*prefix*/, const nn::Module& module) {
    if (dynamic_cast<const nn::Embedding*>(&module) != nullptr) {
      outer.push_back(module.parameters()[0]);
    }
  });
  for (const Tensor& parameter : model.parameters()) {
    if (parameter.dim() > 2 && !last_matrix.defined()) {
      outer.push_back(parameter);
    }
    last_matrix = parameter.dim() >= 2 ? parameter : last_matrix;
  }
  if (last_matrix.defined()) {
    outer.push_back(last_matrix);
  }
  return outer;
}

std::unique_ptr<Optimizer> make_sample(std::string_view text, RunLength length,
                                       Suggestions suggestions) {
  return make(text, {zeros({1})}, length, std::move(suggestions));
}

std::unique_ptr<Rule> make_rule(std::string_view text, RunLength length) {
  const std::unique_ptr<Optimizer> sample = make_sample(text, length);
  const auto* elementwise = dynamic_cast<const ElementwiseOptimizer*>(sample.get());
  throw_unless(elementwise != nullptr, text,
               " is not an element-wise rule that is compiled; use make");
  return elementwise->rule_of(0).clone();
}

bool gives_rate(std::string_view text) {
  return std::ranges::any_of(Spec::parse(text).arguments, [](const auto& argument) {
    return argument.first.empty() || argument.first == "lr";
  });
}

std::vector<std::string> option_names(std::string_view text) {
  Extras extras;
  std::vector<std::string> names;
  for (const auto& rows :
       {factory_for(Spec::parse(text).name).help.options, OptionTable("", extras).help()}) {
    std::ranges::transform(rows, std::back_inserter(names), [](const auto& row) { return row[0]; });
  }
  return names;
}

std::vector<HelpEntry> optimizer_help() {
  std::vector<HelpEntry> help;
  std::ranges::transform(registry(), std::back_inserter(help), &Factory::help);
  return help;
}

void detail::add_factory(Factory factory) {
  std::erase_if(registry(), [&](const Factory& old) { return old.help.name == factory.help.name; });
  registry().push_back(std::move(factory));
}

}  // namespace gradus::optim
