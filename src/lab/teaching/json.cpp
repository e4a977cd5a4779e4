#include "lab/teaching/json.hpp"

#include <nlohmann/json.hpp>

#include "gradus/lab/explanation.hpp"
#include "lab/json_text.hpp"

namespace gradus::lab {
namespace {

using Json = nlohmann::ordered_json;

constexpr Index terrain_side = 201;
constexpr int shown_digits = 6;  // on a page; more would only make it larger

Json rounded(double value, int digits) {
  return std::isnormal(value) ? parse_number(rounded_text(value, digits), "json") : value;
}

Json brief(double value) {
  return rounded(value, shown_digits);
}

// To draw values between these two. The leading digits that all of them share tell none apart.
int digits_between(double low, double high) {
  const double shared = high > low ? std::log10(std::abs(low) / (high - low)) : 0;
  return shown_digits + static_cast<int>(std::clamp(shared, 0.0, 11.0));
}

int digits_to_draw(const View& view, std::vector<double> heights) {
  std::erase_if(heights, [](double height) { return !std::isfinite(height); });
  const auto [lowest, highest] = std::ranges::minmax_element(heights);
  return std::max({digits_between(view.low.x, view.high.x), digits_between(view.low.y, view.high.y),
                   heights.empty() ? shown_digits : digits_between(*lowest, *highest)});
}

Json step_json(const optim::ExplainedStep& step, const std::vector<std::string>& slots) {
  Json lines = Json::array();
  for (const optim::TraceLine& line : step.lines) {
    lines.push_back({{"name", line.name},
                     {"symbols", line.symbols},
                     {"numbers", line.numbers},
                     {"value", line.value}});
    if (line.elements.size() > 1) {
      lines.back()["shape"] = std::vector(line.shape.begin(), line.shape.end());
      lines.back()["elements"] = line.elements;
    }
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
    if (const Station& station = rule.path.at(steps.size()); station.values.size() > 1) {
      steps.back()["values"] = station.values;
      steps.back()["gradients"] = station.gradient;
    }
    if (!rule.formula.empty()) {
      steps.back()["loss"] = rule.path[steps.size()].loss;
    }
  }
  return {{"optimizer", rule.optimizer}, {"steps", steps}};
}

// The symbols and notes of a step. Most steps share theirs, so a page holds each only once.
class Forms {
 public:
  std::size_t number_of(const optim::ExplainedStep& step) {
    Form form{{}, step.notes};
    for (const optim::TraceLine& line : step.lines) {
      const char* kind = line.has_tensor_function ? "whole" : "plain";
      form.first.push_back({line.name, line.symbols, line.is_norm ? "norm" : kind});
    }
    return numbers_.try_emplace(form, numbers_.size()).first->second;
  }

  Json json() const {
    Json list = Json::array();
    for (const auto& [form, number] : numbers_) {
      list[number] = {{"lines", form.first}, {"notes", form.second}};
    }
    return list;
  }

 private:
  using Form = std::pair<std::vector<std::array<std::string, 3>>, std::vector<std::string>>;

  std::map<Form, std::size_t> numbers_;
};

Json move_json(const Move& move, Forms& forms) {
  const optim::ExplainedStep& step = move.explained;
  Json numbers{forms.number_of(step), brief(step.before), brief(step.gradient),
               brief(step.effective_rate())};
  std::ranges::transform(move.state_before, std::back_inserter(numbers), brief);
  for (const optim::TraceLine& line : step.lines) {
    numbers.push_back(brief(line.value));
  }
  return numbers;
}

Json run_json(const RaceRun& run, int digits, Forms& forms) {
  Json path = Json::array();
  Json moves = Json::array();
  for (const Waypoint& at : run.path) {
    path.push_back({at.step, rounded(at.point.x, digits), rounded(at.point.y, digits),
                    rounded(at.loss, digits)});
    Json& both = moves.emplace_back(Json::array());
    for (const Move& move : at.moves) {
      both.push_back(move_json(move, forms));
    }
  }
  return {{"lr", run.lr},
          {"diverged", run.diverged},
          {"path", std::move(path)},
          {"moves", std::move(moves)}};
}

Json racer_json(const Racer& racer, int digits, Forms& forms) {
  Json runs = Json::array();
  for (const RaceRun& run : racer.runs) {
    runs.push_back(run_json(run, digits, forms));
  }
  Json options = Json::object();
  for (const auto& [name, value] : Spec::parse(racer.options).arguments) {
    options[name] = parse_number(value, name);
  }
  return {{"label", racer.label},          {"options", options},     {"slots", racer.slots},
          {"rateGiven", racer.rate_given}, {"chosen", racer.chosen}, {"runs", std::move(runs)}};
}

Json point_json(Point point) {
  return {point.x, point.y};
}

Json terrain_json(const Surface& surface, const View& view,
                  const std::vector<double>& exact_heights, int digits) {
  Json heights = Json::array();
  for (const double height : exact_heights) {
    heights.push_back(rounded(height, digits));
  }
  Json minima = Json::array();
  std::ranges::transform(surface.minima, std::back_inserter(minima), point_json);
  return {{"low", point_json(view.low)},
          {"high", point_json(view.high)},
          {"side", terrain_side},
          {"heights", heights},
          {"minima", minima}};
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

std::string race_json(const RaceResult& result) {
  const Race& race = result.race;
  const std::vector<double> heights =
      heights_over(parse_formula(race.surface.formula), result.view, terrain_side);
  const int digits = digits_to_draw(result.view, heights);
  Forms forms;
  Json racers = Json::array();
  for (const Racer& racer : result.racers) {
    racers.push_back(racer_json(racer, digits, forms));
  }
  return json_text({{"name", race.surface.name},
                    {"formula", race.surface.formula},
                    {"steps", race.steps},
                    {"noise", race.noise},
                    {"terrain", terrain_json(race.surface, result.view, heights, digits)},
                    {"forms", forms.json()},
                    {"racers", std::move(racers)}});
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
