#include "gradus/lab/rule_check.hpp"

#include "gradus/runtime/random.hpp"
#include "lab/teaching/rounding.hpp"

namespace gradus::lab {
namespace {

using SlotPairs = std::vector<std::pair<std::size_t, std::size_t>>;

// The small ones show a misplaced epsilon.
constexpr std::array gradient_sizes{1.0, 1e-3, 1e-8, 1e3};
constexpr Index trial_steps = 100;
constexpr Index steps_between_zeros = 10;
constexpr double start = 0.5;

std::vector<double> trial_gradients(double size) {
  std::vector<double> gradients;
  for (Index t = 1; t <= trial_steps; ++t) {
    const double readable = std::round(100 * RandomStream().normal(t)) / 100;
    gradients.push_back(t % steps_between_zeros == 0 ? 0 : size * readable);
  }
  return gradients;
}

SlotPairs paired(const std::vector<std::string>& slots, const std::vector<std::string>& others) {
  const auto is_new_name = [&](const std::string& name) {
    return std::ranges::count(slots, name) == 0;
  };
  SlotPairs pairs;
  auto unpaired = others.begin();
  for (std::size_t i = 0; i < slots.size(); ++i) {
    auto partner = std::ranges::find(others, slots[i]);
    if (partner == others.end()) {
      partner = std::find_if(unpaired, others.end(), is_new_name);
      unpaired = partner == others.end() ? partner : partner + 1;
    }
    if (partner != others.end()) {
      pairs.emplace_back(i, partner - others.begin());
    }
  }
  return pairs;
}

// Within a step the state comes first, since a wrong slot is what makes x wrong.
std::optional<RuleDifference> first_difference(const Explanation& a, const Explanation& b) {
  const std::optional<Index> parting = parting_step(a, b);
  const SlotPairs pairs = paired(a.slots, b.slots);
  std::vector<double> largest(a.slots.size());
  for (std::size_t i = 0; i < a.steps.size(); ++i) {
    const optim::ExplainedStep& step = a.steps[i];
    for (const auto& [slot, other] : pairs) {
      largest[slot] = std::max(largest[slot], std::abs(step.state[slot]));
      if (!equal_to_rounding(step.state[slot], b.steps[i].state[other], largest[slot])) {
        return {{step.t, a.slots[slot], b.slots[other], step.state[slot], b.steps[i].state[other]}};
      }
    }
    if (step.t == parting) {
      return {{step.t, "x", "x", step.theta, b.steps[i].theta}};
    }
  }
  return std::nullopt;
}

std::string difference_text(const RuleDifference& difference, const Explanation& a,
                            const Explanation& b, double size) {
  const auto& [step, slot, other_slot, value, other_value] = difference;
  return concat_text(
      side_by_side_text(a, b, step), "\nWith gradients of about ", size,
      ", the first difference is at step ", step, ", in ", slot == "x" ? "" : "the slot ", slot,
      slot == other_slot ? "" : concat_text(" (", other_slot, " on the right)"), ": ",
      rounded_text(value, 12), " against ", rounded_text(other_value, 12), ".\n",
      parting_step(a, b) ? "" : "With these gradients, x agrees at every step all the same.\n");
}

}  // namespace

RuleCheck check_rule(const std::string& optimizer, const std::string& reference) {
  std::vector<std::string> compared;
  for (const double size : gradient_sizes) {
    const Explanation a = explain(optimizer, start, trial_gradients(size));
    const Explanation b = explain(reference, start, trial_gradients(size));
    if (const auto difference = first_difference(a, b)) {
      return {difference, difference_text(*difference, a, b, size)};
    }
    compared = {"x"};
    for (const auto& pair : paired(a.slots, b.slots)) {
      compared.push_back(a.slots[pair.first]);
    }
  }
  return {.text =
              concat_text("The two rules agree, to rounding, in ", join_text(compared), ", over ",
                          gradient_sizes.size(), " runs of ", trial_steps, " steps.\n")};
}

}  // namespace gradus::lab
