#include "gradus/optim/explained_step.hpp"

#include "optim/sum_of_squares.hpp"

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

void sum_up(ExplainedStep& step) {
  for (const TraceLine& line : step.lines) {
    step.change += line.name == "x" ? line.change : 0;
  }
  step.notes = notes_on(step);
}

// What follows a line's symbols, a row each.
std::vector<std::string> results_of(const TraceLine& line) {
  if (line.elements.size() > 1) {
    return rows_text(line.shape, line.elements);
  }
  const std::string value = rounded_text(line.value, value_digits);
  if (line.is_norm && line.elements.empty()) {
    return {concat_text("a tensor ", line.shape, " of norm ", value)};
  }
  if (line.is_norm) {
    return {rounded_text(line.elements[0], value_digits)};
  }
  const bool has_arithmetic = line.symbols.find_first_of(" (^") != std::string::npos &&
                              line.numbers != rounded_text(line.value, rate_digits);
  return has_arithmetic ? std::vector{line.numbers, value} : std::vector{value};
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
  sum_up(explained);
  return explained;
}

std::vector<double> state_at(const Optimizer& optimizer, const Followed& element) {
  std::vector<double> state;
  for (const auto& [name, values] :
       optimizer.slots_of(optimizer.place_of(element.parameter).value())) {
    if (!values.defined() || values.dim() == 0) {
      state.push_back(values.defined() ? values.item() : 0);
    } else {
      const bool has_element = values.numel() == element.parameter.numel();
      state.push_back(has_element ? element.of(values) : std::sqrt(sum_of_squares(values)));
    }
  }
  return state;
}

ExplainedStep explain_step(const Optimizer& optimizer, const Followed& element) {
  ExplainedStep explained{.t = element.t > 0 ? element.t : optimizer.steps_taken(),
                          .gradient = element.gradient,
                          .before = element.before,
                          .theta = element.of(element.parameter),
                          .lines = element.lines,
                          .state = state_at(optimizer, element)};
  const std::vector<Slot> slots = optimizer.slots_of(optimizer.place_of(element.parameter).value());
  for (const TraceLine& line : element.lines) {
    explained.theta = line.name == "x" ? line.value : explained.theta;
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      explained.state[slot] = line.name == slots[slot].name ? line.value : explained.state[slot];
    }
  }
  explained.change = element.lines.empty() ? explained.theta - explained.before : 0;
  sum_up(explained);
  return explained;
}

std::vector<std::string> rows_text(const Shape& shape, const std::vector<double>& elements) {
  const std::size_t columns = shape.size() < 2 ? elements.size() : shape.back();
  std::vector<std::string> cells;
  std::vector<std::size_t> widths(columns);
  for (const double element : elements) {
    std::size_t& width = widths[cells.size() % columns];
    width = std::max(width, cells.emplace_back(rounded_text(element, rate_digits)).size());
  }
  std::vector<std::string> rows(elements.size() / columns, "[");
  for (std::size_t i = 0; i < cells.size(); ++i) {
    rows[i / columns] += concat_text(std::string(widths[i % columns] - cells[i].size(), ' '),
                                     cells[i], (i + 1) % columns == 0 ? "]" : ", ");
  }
  return rows;
}

std::string to_text(const ExplainedStep& step) {
  std::vector<std::vector<std::string>> rows;
  for (const TraceLine& line : step.lines) {
    rows.push_back({"", line.name, "= " + line.symbols});
    const std::vector<std::string> results = results_of(line);
    for (std::size_t i = 0; i < results.size(); ++i) {
      rows.push_back({"", "", (i > 0 && line.elements.size() > 1 ? "  " : "= ") + results[i]});
    }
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
