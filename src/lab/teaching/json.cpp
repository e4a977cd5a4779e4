#include "lab/teaching/json.hpp"

#include <nlohmann/json.hpp>

#include "gradus/lab/explanation.hpp"

namespace gradus::lab {
namespace {

using Json = nlohmann::ordered_json;

std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// A page shows six digits, and more would only make it larger.
Json brief(double value) {
  return std::isnormal(value) ? parse_number(rounded_text(value, 6), "json") : value;
}

Json step_json(const optim::ExplainedStep& step, const std::vector<std::string>& slots) {
  Json lines = Json::array();
  for (const optim::TraceLine& line : step.lines) {
    lines.push_back({{"name", line.name},
                     {"symbols", line.symbols},
                     {"numbers", line.numbers},
                     {"value", line.value}});
  }
  Json state = Json::object();
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    state[slots[slot]] = step.state[slot];
  }
  return {{"t", step.t},
          {"theta", step.theta},
          {"gradient", step.gradient},
          {"change", step.change},
          {"effective_rate", step.effective_rate()},
          {"state", state},
          {"notes", step.notes},
          {"lines", lines}};
}

Json rule_json(const Explanation& rule) {
  Json steps = Json::array();
  for (const optim::ExplainedStep& step : rule.steps) {
    steps.push_back(step_json(step, rule.slots));
  }
  return {{"optimizer", rule.optimizer}, {"steps", steps}};
}

}  // namespace

std::string explanation_json(const std::vector<Explanation>& rules) {
  Json json = rule_json(rules.at(0));
  if (rules.size() > 1) {
    json["other"] = rule_json(rules[1]);
    const std::optional<Index> parting = parting_step(rules[0], rules[1]);
    json["parts_at"] = parting ? Json(*parting) : Json();
  }
  return json_text(json, 2) + '\n';
}

std::string inspector_section_json(const std::vector<optim::LayerRecord>& records) {
  Json list = Json::array();
  for (const optim::LayerRecord& record : records) {
    Json histograms = Json::array();
    for (const optim::Histogram& histogram : record.histograms) {
      histograms.push_back({{"quantity", histogram.quantity},
                            {"zeros", histogram.zeros},
                            {"bins", histogram.counts}});
    }
    list.push_back({{"step", record.step},
                    {"parameter", record.parameter},
                    {"gradientNorm", brief(record.gradient_norm)},
                    {"updateRatio", brief(record.update_ratio())},
                    {"p", brief(record.p)},
                    {"rho", brief(record.rho)},
                    {"histograms", histograms}});
  }
  return json_text(
      {{"kind", "inspector"},
       {"inspection", {{"binsPerDecade", optim::Histogram::bins_per_decade}, {"records", list}}}});
}

}  // namespace gradus::lab
