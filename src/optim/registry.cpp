#include "gradus/optim/registry.hpp"

#include "gradus/optim/lbfgs.hpp"
#include "gradus/optim/rules.hpp"

namespace gradus::optim {
namespace {

struct Entry {
  std::string name;
  std::string summary;
  std::shared_ptr<Rule> defaults;  // null for L-BFGS, which is not element-wise
};

template <template <class> class... Definitions>
std::vector<Entry> entries_of() {
  using Scalar = Real<double>;
  return {
      {Definitions<Scalar>::name, Definitions<Scalar>::summary, compile_rule<Definitions>({})}...,
      {LbfgsOptions::name, LbfgsOptions::summary, nullptr}};
}

std::vector<Entry>& registry() {
  static std::vector<Entry> entries =
      entries_of<SgdRule, AdamRule, RmsPropRule, AdagradRule, RmsPropVariantRule, ScAdagradRule,
                 ScRmsPropRule, LpsgdRule, LpsgdmRule, AdamWRule, LionRule, SignSgdRule,
                 AdadeltaRule, AdamaxRule, NAdamRule, RAdamRule>();
  return entries;
}

}  // namespace

std::unique_ptr<Rule> make_rule(std::string_view text, RunLength length) {
  const Spec spec = Spec::parse(text);
  const Entry& entry = find_by_name(registry(), spec.name, "optimizer");
  throw_unless(entry.defaults != nullptr, spec.name,
               " is not an element-wise rule: a step depends on all parameters at once");
  std::unique_ptr<Rule> rule = entry.defaults->clone();
  OptionTable options = rule->options();
  options.fill_in("epochs", static_cast<double>(length.epochs));
  options.fill_in("steps_per_epoch", static_cast<double>(length.steps_per_epoch));
  options.assign(spec);
  rule->validate();
  return rule;
}

std::unique_ptr<Optimizer> make(std::string_view text, const std::vector<Tensor>& parameters,
                                RunLength length) {
  const Spec spec = Spec::parse(text);
  if (spec.name != LbfgsOptions::name) {
    return std::make_unique<ElementwiseOptimizer>(parameters, make_rule(text, length));
  }
  LbfgsOptions options;
  OptionTable(spec.name, options).assign(spec);
  return std::make_unique<Lbfgs>(parameters, options);
}

bool gives_rate(std::string_view text) {
  return std::ranges::any_of(Spec::parse(text).arguments, [](const auto& argument) {
    return argument.first.empty() || argument.first == "lr";
  });
}

std::vector<HelpEntry> optimizer_help() {
  std::vector<HelpEntry> help;
  LbfgsOptions lbfgs;
  for (const Entry& entry : registry()) {
    const OptionTable options =
        entry.defaults != nullptr ? entry.defaults->options() : OptionTable(entry.name, lbfgs);
    help.push_back({entry.name, entry.summary, options.help()});
  }
  return help;
}

void detail::register_rule(std::string name, std::string summary, std::unique_ptr<Rule> defaults) {
  for (const Entry& entry : registry()) {
    throw_unless(entry.name != name, "register_rule: there is already an optimizer named '", name,
                 "'");
  }
  registry().push_back({std::move(name), std::move(summary), std::move(defaults)});
}

}  // namespace gradus::optim
