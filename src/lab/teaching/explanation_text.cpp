#include "gradus/lab/explanation.hpp"
#include "lab/report.hpp"

namespace gradus::lab {
namespace {

constexpr int shown_digits = 12;
constexpr int brief_digits = 6;

// Adds two texts to the table as its two columns, line by line.
void add_side_by_side(Rows& rows, std::string_view left, std::string_view right) {
  const auto take_line = [](std::string_view& text) {
    std::string line(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return line;
  };
  while (!left.empty() || !right.empty()) {
    rows.push_back({take_line(left), "|", take_line(right)});
  }
}

std::string heading(const Explanation& rule, Index t) {
  const optim::ExplainedStep& step = rule.steps.at(t - 1);
  const Station& before = rule.path[t - 1];
  if (before.values.size() == 1) {
    return concat_text("t = ", step.t, ", x = ", rounded_text(step.before, 9),
                       ", g = ", rounded_text(step.gradient, shown_digits), "\n");
  }
  const std::vector<std::string> x = optim::rows_text(rule.shape, before.values);
  const std::vector<std::string> g = optim::rows_text(rule.shape, rule.path[t].gradient);
  Rows rows;
  for (std::size_t i = 0; i < x.size(); ++i) {
    rows.push_back({(i == 0 ? "x = " : "    ") + x[i], (i == 0 ? "g = " : "    ") + g[i]});
  }
  const std::string loss = rule.formula.empty() ? "" : ", loss = " + rounded_text(before.loss, 9);
  return concat_text("t = ", step.t, loss, "\n", table_text(rows));
}

std::string step_text(const Explanation& rule, Index t) {
  return heading(rule, t) + to_text(rule.steps[t - 1]);
}

// Each step's result, beside the slots that are plain numbers, such as an estimate of the rate.
std::string path_text(const Explanation& rule) {
  const auto is_number = [&](const std::string& slot) {
    const optim::Trace& lines = rule.steps.back().lines;
    const auto line = std::ranges::find(lines, slot, &optim::TraceLine::name);
    return line != lines.end() && line->elements.empty();
  };
  Rows rows{{"t", "x", "y", "loss"}};
  std::ranges::copy_if(rule.slots, std::back_inserter(rows[0]), is_number);
  for (const Station& station : rule.path) {
    const std::size_t t = rows.size() - 1;
    rows.push_back({concat_text(t), rounded_text(station.values[0], brief_digits),
                    rounded_text(station.values[1], brief_digits),
                    rounded_text(station.loss, brief_digits)});
    for (std::size_t slot = 0; t > 0 && slot < rule.slots.size(); ++slot) {
      if (is_number(rule.slots[slot])) {
        rows.back().push_back(rounded_text(rule.steps[t - 1].state[slot], brief_digits));
      }
    }
  }
  return table_text(rows);
}

std::string legend(const Explanation& rule) {
  return concat_text(
      rule.formula.empty()
          ? ""
          : concat_text("On ", rule.formula, ". The rule's x is the point [x, y].\n"),
      rule.shape.product() > 1 ? "The step and the effective rate are those of the first element.\n"
                               : "");
}

std::string one_rule_text(const Explanation& rule) {
  std::string text = concat_text(rule.optimizer, "\n", legend(rule));
  for (Index t = 1; t <= std::ssize(rule.steps); ++t) {
    text += "\n" + step_text(rule, t);
  }
  return rule.formula.empty() ? text : concat_text(text, "\n", path_text(rule));
}

std::string verdict(const Explanation& a, const Explanation& b, std::optional<Parting> parting) {
  if (!parting) {
    return "The two rules agree at every step, to rounding.\n";
  }
  const auto [t, i] = *parting;
  const std::string which = a.path[t].values.size() > 1 ? concat_text("element ", i, " of ") : "";
  return concat_text("The two rules part at step ", t, ": ", which, "x is ",
                     rounded_text(a.path[t].values[i], shown_digits), " on the left, and ",
                     rounded_text(b.path[t].values[i], shown_digits), " on the right.\n");
}

// Steps `first` to `last` of both rules, with a mark after step `marked`.
std::string columns_text(const Explanation& a, const Explanation& b, Index first, Index last,
                         std::optional<Index> marked) {
  Rows rows;
  for (Index t = first; t <= last; ++t) {
    rows.emplace_back();
    add_side_by_side(rows, step_text(a, t), step_text(b, t));
    if (t == marked) {
      rows.push_back({">>> the rules part here"});
    }
  }
  return concat_text("Left:  ", a.optimizer, "\nRight: ", b.optimizer, "\n", legend(a),
                     table_text(rows));
}

}  // namespace

std::string explanation_text(const std::vector<Explanation>& rules) {
  if (rules.size() < 2) {
    return one_rule_text(rules.at(0));
  }
  const Explanation& a = rules[0];
  const Explanation& b = rules[1];
  return concat_text(columns_text(a, b, 1, std::ssize(a.steps), parting_step(a, b)), "\n",
                     verdict(a, b, parting_of(a, b)));
}

std::string side_by_side_text(const Explanation& a, const Explanation& b, Index t) {
  return columns_text(a, b, t, t, std::nullopt);
}

}  // namespace gradus::lab
