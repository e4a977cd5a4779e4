#include "gradus/lab/explanation.hpp"

#include <nlohmann/json.hpp>

#include "gradus/optim/registry.hpp"

namespace gradus::lab {
namespace {

using Json = nlohmann::ordered_json;

constexpr int shown_digits = 9;

std::string step_text(const ExplainedStep& step) {
  std::vector<std::vector<std::string>> rows;
  for (const optim::TraceLine& line : step.lines) {
    rows.push_back({"", line.name, "= " + line.symbols});
    if (line.symbols.find_first_of(" (^") != std::string::npos) {
      rows.push_back({"", "", "= " + line.numbers});
    }
    rows.push_back({"", "", "= " + rounded_text(line.value, shown_digits)});
  }
  return table_text(rows);
}

Json rule_json(const Explanation& rule) {
  Json steps = Json::array();
  for (const ExplainedStep& step : rule.steps) {
    Json lines = Json::array();
    for (const optim::TraceLine& line : step.lines) {
      lines.push_back({{"name", line.name},
                       {"symbols", line.symbols},
                       {"numbers", line.numbers},
                       {"value", line.value}});
    }
    steps.push_back(
        {{"t", step.t}, {"theta", step.theta}, {"gradient", step.gradient}, {"lines", lines}});
  }
  return {{"optimizer", rule.optimizer}, {"steps", steps}};
}

}  // namespace

Explanation explain(const std::string& optimizer, double theta,
                    const std::vector<double>& gradients) {
  throw_unless(!gradients.empty(), "explain: it needs at least one gradient");
  const auto rule =
      optim::make_rule(optimizer, {.epochs = std::ssize(gradients), .steps_per_epoch = 1});
  const double lr = rule->options().value("lr");
  Explanation explanation{rule->options().text(), theta};
  std::vector<double> state(rule->slots().size());
  for (const double gradient : gradients) {
    const Index t = std::ssize(explanation.steps) + 1;
    optim::Trace lines = rule->trace(lr, {t, t}, theta, gradient, state);
    explanation.steps.push_back({t, gradient, theta, std::move(lines)});
  }
  return explanation;
}

std::string explanation_text(const std::vector<Explanation>& rules) {
  std::vector<std::string> paragraphs;
  for (const Explanation& rule : rules) {
    paragraphs.push_back(concat_text(rule.optimizer, ", from x = ", rule.start, "\n"));
    for (const ExplainedStep& step : rule.steps) {
      paragraphs.push_back(
          concat_text("t = ", step.t, ", g = ", step.gradient, "\n", step_text(step)));
    }
  }
  return join_text(paragraphs, "\n");
}

std::string explanation_json(const std::vector<Explanation>& rules) {
  Json json = rule_json(rules.at(0));
  if (rules.size() > 1) {
    json["other"] = rule_json(rules[1]);
  }
  return json.dump(2) + '\n';
}

}  // namespace gradus::lab
