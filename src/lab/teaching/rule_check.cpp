#include "gradus/lab/rule_check.hpp"

#include "gradus/optim/registry.hpp"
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

// On a surface the gradients follow the steps, and rounding can grow without end.
constexpr Index steps_on_a_surface = 30;

struct Trial {
  Exercise exercise;
  std::string words;
};

Trial trial_with(const Shape& shape, double size) {
  const Index elements = shape.product();
  Exercise exercise{.shape = shape, .theta = {start}};
  for (Index i = 0; i < trial_steps * elements; ++i) {
    const double readable = std::round(100 * RandomStream().normal(i + 1)) / 100;
    const bool is_zero = (i / elements + 1) % steps_between_zeros == 0;
    exercise.gradients.push_back(is_zero ? 0 : size * readable);
  }
  return {exercise, concat_text("With gradients of about ", size,
                                elements > 1 ? concat_text(" and the shape ", shape) : "")};
}

// A rule on whole tensors may treat wide matrices, tall ones and vectors differently.
std::vector<Trial> trials_for(const optim::Traits& a, const optim::Traits& b) {
  std::vector<Trial> trials;
  if (a.needs_closure || b.needs_closure) {
    for (const Surface& surface : named_surfaces()) {
      trials.push_back({{.surface = surface, .steps = steps_on_a_surface}, "On " + surface.name});
    }
    return trials;
  }
  const bool is_elementwise = std::max(a.sees, b.sees) == optim::Sees::elements;
  for (const Shape& shape :
       is_elementwise ? std::vector<Shape>(1) : std::vector{Shape{2, 3}, Shape{3, 2}, Shape{3}}) {
    for (const double size : gradient_sizes) {
      trials.push_back(trial_with(shape, size));
    }
  }
  return trials;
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
  const std::optional<Parting> parting = parting_of(a, b);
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
    if (parting && parting->step == step.t) {
      const Index element = parting->element;
      return {{step.t, "x", "x", a.path[i + 1].values[element], b.path[i + 1].values[element]}};
    }
  }
  return std::nullopt;
}

std::string difference_text(const RuleDifference& difference, const Explanation& a,
                            const Explanation& b, const std::string& trial) {
  const auto& [step, slot, other_slot, value, other_value] = difference;
  return concat_text(
      side_by_side_text(a, b, step), "\n", trial, ", the first difference is at step ", step,
      ", in ", slot == "x" ? "" : "the slot ", slot,
      slot == other_slot ? "" : concat_text(" (", other_slot, " on the right)"), ": ",
      rounded_text(value, 12), " against ", rounded_text(other_value, 12), ".\n",
      parting_step(a, b) ? "" : "With these gradients, x agrees at every step all the same.\n");
}

}  // namespace

RuleCheck check_rule(const std::string& optimizer, const std::string& reference) {
  std::vector<std::string> compared;
  const std::vector<Trial> trials =
      trials_for(optim::make_sample(optimizer)->traits(), optim::make_sample(reference)->traits());
  Index steps = 0;
  bool have_same_slots = true;
  for (const auto& [exercise, words] : trials) {
    const Explanation a = explain(optimizer, exercise);
    const Explanation b = explain(reference, exercise);
    if (const auto difference = first_difference(a, b)) {
      return {difference, difference_text(*difference, a, b, words)};
    }
    steps = std::ssize(a.steps);
    compared = {"x"};
    for (const auto& pair : paired(a.slots, b.slots)) {
      compared.push_back(a.slots[pair.first]);
    }
    have_same_slots = a.slots.size() == b.slots.size();
  }
  return {.text = concat_text(
              "The two rules agree, to rounding, in ", join_text(compared), ", over ",
              trials.size(), " runs of ", steps, " steps.\n",
              have_same_slots ? "" : "One of them has more state, which could not be compared.\n")};
}

}  // namespace gradus::lab
