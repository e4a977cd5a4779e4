#include "gradus/lab/explanation.hpp"
#include "lab/report.hpp"

namespace gradus::lab {
namespace {

constexpr std::size_t most_curves = 4;  // of one tensor's elements
constexpr std::ptrdiff_t least_iterations = 3;

// Charts in the order of their first points.
class Charts {
 public:
  void add(const Chart& kind, const std::string& label, double x, double y) {
    auto chart = std::ranges::find(all, kind.title, &Chart::title);
    chart = chart != all.end() ? chart : all.insert(chart, kind);
    auto curve = std::ranges::find(chart->curves, label, &Curve::label);
    curve = curve != chart->curves.end() ? curve : chart->curves.insert(curve, {label});
    if (curve->x.empty() || curve->x.back() != x) {
      curve->x.push_back(x);
      curve->y.emplace_back();
    }
    curve->y.back() = y;  // of several in one step, the last
  }

  std::vector<Chart> all;
};

std::string axis_of(const optim::TraceLine& line) {
  if (line.elements.size() <= 1 && !line.is_norm) {
    return line.name;
  }
  return line.is_norm ? "its norm" : "its first element";
}

void add_steps(Charts& charts, const Explanation& rule, const std::string& label) {
  for (std::size_t t = 0; t < rule.path.size(); ++t) {
    const Station& station = rule.path[t];
    const auto step = static_cast<double>(t);
    if (!rule.formula.empty()) {
      charts.add({"Loss", "step", "loss"}, label, step, station.loss);
    }
    charts.add({"x", "step", station.values.size() > 1 ? "its first element" : "x"}, label, step,
               station.values[0]);
    if (t > 0) {
      const optim::ExplainedStep& explained = rule.steps[t - 1];
      charts.add({"Effective rate", "step", "-step / g"}, label, step, explained.effective_rate());
      for (const optim::TraceLine& line : explained.lines) {
        charts.add({line.name, "step", axis_of(line)}, label, step, line.value);
      }
    }
  }
}

// The numbers and vectors that one step computes again and again, such as Muon's singular values.
void add_iterations(Charts& charts, const optim::Trace& lines, const std::string& label) {
  std::map<std::string, double> passes;
  for (const optim::TraceLine& line : lines) {
    if (line.shape.size() > 1 ||
        std::ranges::count(lines, line.name, &optim::TraceLine::name) < least_iterations) {
      continue;
    }
    const Chart kind{line.name + ", within the last step", "iteration", line.name};
    const double pass = passes[line.name]++;
    if (line.elements.size() <= 1) {
      charts.add(kind, label, pass, line.value);
    }
    for (std::size_t i = 0;
         line.elements.size() > 1 && i < std::min(line.elements.size(), most_curves); ++i) {
      charts.add(kind, concat_text(label, " [", i, "]"), pass, line.elements[i]);
    }
  }
}

}  // namespace

void write_explanation_page(const std::string& path, const std::vector<Explanation>& rules) {
  Charts iterations;
  Charts steps;
  std::vector<std::string> labels;
  Rows facts;
  for (const Explanation& rule : rules) {
    const std::string name = Spec::parse(rule.optimizer).name;
    labels.push_back(std::ranges::count(labels, name) == 0 ? name : "the second " + name);
    facts.push_back({labels.back(), rule.optimizer});
    add_iterations(iterations, rule.steps.back().lines, labels.back());
    add_steps(steps, rule, labels.back());
  }
  if (!rules.at(0).formula.empty()) {
    facts.push_back({"function", rules[0].formula});
  }
  std::ranges::move(steps.all, std::back_inserter(iterations.all));
  Report report(join_text(labels, " and ") + ", line by line");
  report.add_charts(iterations.all);
  report.add_facts("Settings", facts);
  report.write(path);
}

}  // namespace gradus::lab
