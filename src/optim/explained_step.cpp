#include "gradus/optim/explained_step.hpp"

namespace gradus::optim {
namespace {

constexpr int value_digits = 9;
constexpr int rate_digits = 6;
constexpr double dominant_share = 0.5 - 1e-9;  // a tie counts, however it is rounded

std::vector<std::string> notes_on(const ExplainedStep& step) {
  std::vector<std::string> notes;
  for (const TraceLine& line : step.lines) {
    if (const auto& [name, share] = line.in_denominator; share >= dominant_share) {
      notes.push_back(concat_text(name, " dominates the denominator of ", line.name, ": it is ",
                                  fixed_text(100 * share, 0), "% of the sum"));
    }
  }
  const auto in_f32 = static_cast<float>(step.before);
  if (!std::isfinite(step.theta)) {
    notes.emplace_back("x is no longer a finite number");
  } else if (step.change != 0 && in_f32 + static_cast<float>(step.change) == in_f32) {
    notes.emplace_back("this step vanishes in f32: it is too small to change x");
  }
  return notes;
}

}  // namespace

double ExplainedStep::effective_rate() const {
  return gradient == 0 ? std::numeric_limits<double>::quiet_NaN() : 0 - change / gradient;
}

ExplainedStep explain_step(const Rule& rule, double lr, Step<Index> step, double x, double g,
                           std::vector<double> state) {
  throw_unless(state.size() == rule.slots().size(), "explain_step: the rule has ",
               rule.slots().size(), " slots, but the state has ", state.size(), " values");
  ExplainedStep explained{
      .t = step.t, .gradient = g, .before = x, .theta = x, .state = std::move(state)};
  explained.lines = rule.trace(lr, step, explained.theta, g, explained.state);
  for (const TraceLine& line : explained.lines) {
    explained.change += line.name == "x" ? line.change : 0;
  }
  explained.notes = notes_on(explained);
  return explained;
}

std::string to_text(const ExplainedStep& step) {
  std::vector<std::vector<std::string>> rows;
  for (const TraceLine& line : step.lines) {
    rows.push_back({"", line.name, "= " + line.symbols});
    if (line.symbols.find_first_of(" (^") != std::string::npos) {
      rows.push_back({"", "", "= " + line.numbers});
    }
    rows.push_back({"", "", "= " + rounded_text(line.value, value_digits)});
  }
  std::string text = concat_text(
      table_text(rows), "  step ", rounded_text(step.change, rate_digits), ", ",
      step.gradient == 0 ? "no effective rate, as g is 0"
                         : "effective rate " + rounded_text(step.effective_rate(), rate_digits),
      "\n");
  for (const std::string& note : step.notes) {
    text += concat_text("  ! ", note, "\n");
  }
  return text;
}

}  // namespace gradus::optim
