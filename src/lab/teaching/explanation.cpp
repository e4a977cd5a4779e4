#include "gradus/lab/explanation.hpp"

#include "gradus/ops/create.hpp"
#include "gradus/runtime/random.hpp"
#include "lab/teaching/rounding.hpp"
#include "lab/teaching/walker.hpp"

namespace gradus::lab {
namespace {

constexpr Index default_steps = 3;
constexpr Index steps_to_find_a_rate = 10;
constexpr Index most_shown_numbers = 100'000;

// With one decimal, so that a reader can follow the arithmetic. One direction dominates, as it does
// in the gradients of a real layer.
std::vector<double> plain_gradients(Index count) {
  std::vector<double> gradients(count);
  for (Index i = 0; i < count; ++i) {
    gradients[i] = std::round(10 + 3 * RandomStream{2}.normal(i)) / 10;
  }
  return gradients;
}

void complete_gradients(Exercise& exercise) {
  const bool is_small = std::ranges::all_of(
      exercise.shape, [](Index size) { return size >= 1 && size <= Exercise::most_elements; });
  throw_unless(is_small && exercise.shape.product() <= Exercise::most_elements,
               "explain: the parameter may have 1 to ", Exercise::most_elements,
               " elements, but its shape is ", exercise.shape);
  const Index elements = exercise.shape.product();
  if (exercise.theta.size() <= 1) {
    exercise.theta.resize(elements, exercise.theta.empty() ? 1 : exercise.theta[0]);
  }
  throw_unless(std::ssize(exercise.theta) == elements,
               "explain: theta takes one number, or one for each of the ", elements,
               " elements, but it has ", exercise.theta.size());
  if (exercise.gradients.empty()) {
    const Index steps = std::clamp(exercise.steps, default_steps, Exercise::most_steps);
    exercise.gradients =
        elements == 1 ? std::vector{0.5, -0.2, 0.1} : plain_gradients(steps * elements);
  }
  throw_unless(std::ssize(exercise.gradients) % elements == 0, "explain: each step takes ",
               elements, " gradients, one for each element, but there are ",
               exercise.gradients.size());
  exercise.steps = exercise.steps != 0 ? exercise.steps : std::ssize(exercise.gradients) / elements;
}

Explanation begin(const optim::Optimizer& optimizer, const Shape& shape) {
  const std::vector<double> start = optimizer.parameters()[0].to_vector<double>();
  return {.optimizer = optimizer.describe(),
          .start = start[0],
          .slots = slot_names_of(optimizer),
          .shape = shape,
          .path = {{start}}};
}

Explanation follow_gradients(const std::string& text, const Exercise& exercise) {
  const Shape shape = exercise.shape.empty() ? Shape{1, 1} : exercise.shape;  // for matrix rules
  const Tensor x = tensor(exercise.theta, shape).requires_grad_();
  const Tensor gradients = tensor(exercise.gradients).reshape(shape.with_inserted(0, -1));
  const auto optimizer = optim::make(text, {x}, {.epochs = exercise.steps, .steps_per_epoch = 1});
  Explanation explanation = begin(*optimizer, exercise.shape);
  for (Index step = 0; step < exercise.steps; ++step) {
    x.set_grad(gradients[step % gradients.size(0)]);
    const auto first = std::make_shared<optim::Followed>(x, 0);
    optimizer->follow(first);
    optimizer->step();
    explanation.steps.push_back(explain_step(*optimizer, *first));
    explanation.path.push_back({x.to_vector<double>(), x.grad().to_vector<double>()});
  }
  return explanation;
}

Explanation descend(const std::string& text, const Surface& surface, Index steps) {
  Slope here = slope_at_start(surface);
  const Formula formula = parse_formula(surface.formula);
  Walker walker(text, formula, surface.start, steps);
  Explanation explanation = begin(walker.optimizer(), {1, 2});
  explanation.formula = surface.formula;
  explanation.path[0].loss = here.loss;
  for (Index step = 0; step < steps; ++step) {
    explanation.steps.push_back(walker.step(here, {}, 1)[0].explained);
    const Point point = walker.point();
    const Slope before = std::exchange(here, slopes_at(formula, {point})[0]);
    explanation.path.push_back(
        {{point.x, point.y}, {before.gradient[0], before.gradient[1]}, here.loss});
  }
  return explanation;
}

}  // namespace

Exercise exercise_for(const std::vector<std::string>& optimizers, Exercise given) {
  const bool has_numbers = !given.shape.empty() || !given.theta.empty() || !given.gradients.empty();
  throw_unless(!has_numbers || !given.surface,
               "explain: a function brings its own gradients, so it takes a start, and no shape, "
               "theta or gradients");
  optim::Sees sees = optim::Sees::elements;
  bool needs_loss = false;
  for (const std::string& optimizer : optimizers) {
    const optim::Traits traits = optim::make_sample(optimizer)->traits();
    throw_unless(!traits.needs_closure || !has_numbers, "explain: ", optimizer,
                 " needs the loss itself, so give it a function, and no shape, theta or gradients");
    sees = std::max(sees, traits.sees);
    needs_loss = needs_loss || traits.needs_closure;
  }
  if (!has_numbers && !given.surface && (needs_loss || sees == optim::Sees::everything)) {
    given.surface = named_surfaces()[0];
  }
  if (given.surface) {
    const bool finds_rate = sees == optim::Sees::everything && !needs_loss;
    given.steps = given.steps != 0 ? given.steps
                  : finds_rate     ? steps_to_find_a_rate
                                   : default_steps;
  } else {
    if (sees != optim::Sees::elements && given.shape.empty() && given.gradients.empty() &&
        given.theta.size() <= 1) {
      given.shape = {2, 3};
    }
    complete_gradients(given);
  }
  const Index most_steps =
      std::min(Exercise::most_steps, most_shown_numbers / given.shape.product());
  throw_unless(given.steps >= 1 && given.steps <= most_steps, "explain: it takes 1 to ", most_steps,
               " steps, but got ", given.steps);
  return given;
}

Explanation explain(const std::string& optimizer, const Exercise& exercise) {
  const Exercise whole = exercise_for({optimizer}, exercise);
  return whole.surface ? descend(optimizer, *whole.surface, whole.steps)
                       : follow_gradients(optimizer, whole);
}

Explanation explain(const std::string& optimizer, double theta,
                    const std::vector<double>& gradients) {
  throw_unless(!gradients.empty() && std::ssize(gradients) <= Exercise::most_steps,
               "explain: it takes 1 to ", Exercise::most_steps, " gradients, but got ",
               gradients.size());
  return explain(optimizer, {.theta = {theta}, .gradients = gradients});
}

// Judged by the way travelled, since beside a large x, even quite different steps look alike.
std::optional<Parting> parting_of(const Explanation& a, const Explanation& b) {
  throw_unless(a.steps.size() == b.steps.size() && a.shape == b.shape,
               "parting_step: one rule took ", a.steps.size(), " steps with the shape ", a.shape,
               ", and the other ", b.steps.size(), " with ", b.shape);
  constexpr double share_of_x = 1e-6;  // x itself is rounded at each step
  double travelled = 0;
  for (Index t = 1; t < std::ssize(a.path); ++t) {
    const std::vector<double>& values = a.path[t].values;
    for (Index i = 0; i < std::ssize(values); ++i) {
      travelled += std::abs(values[i] - a.path[t - 1].values[i]);
    }
    for (Index i = 0; i < std::ssize(values); ++i) {
      if (!equal_to_rounding(values[i], b.path[t].values[i],
                             travelled + share_of_x * std::abs(a.path[0].values[i]))) {
        return {{t, i}};
      }
    }
  }
  return std::nullopt;
}

std::optional<Index> parting_step(const Explanation& a, const Explanation& b) {
  const std::optional<Parting> parting = parting_of(a, b);
  return parting ? std::optional(parting->step) : std::nullopt;
}

}  // namespace gradus::lab
