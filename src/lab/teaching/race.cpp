#include "gradus/lab/race.hpp"

#include <set>

#include "gradus/ops/create.hpp"
#include "gradus/optim/registry.hpp"
#include "gradus/runtime/random.hpp"

namespace gradus::lab {
namespace {

constexpr std::array slider_rates{1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3,  0.01,  0.03,  0.1,
                                  0.3,  1.0,  3.0,  10.0, 30.0, 100.0, 300.0, 1000.0};

// A long race explains only its opening steps, and others evenly spread, to keep its page small.
// Its path has every step, since a sample of a zigzag can look like a straight line.
constexpr Index opening_steps = 100;
constexpr Index later_steps = 150;

constexpr double farthest = 1e6;  // in units of the start's size; a run beyond that has diverged

bool is_explained(Index step, Index steps) {
  const Index gap = pieces_in(std::max<Index>(steps - opening_steps, 1), later_steps);
  return step <= opening_steps || (steps - step) % gap == 0;
}

std::unique_ptr<optim::Rule> rule_for(const std::string& optimizer, const Race& race) {
  return optim::make_rule(optimizer, {.epochs = race.steps, .steps_per_epoch = 1});
}

struct Slope {
  double loss;
  std::array<double, 2> gradient;
};

// One pass of autograd serves all points, since each loss depends on its own point alone.
std::vector<Slope> slopes_at(const Formula& formula, const std::vector<double>& coordinates) {
  const Tensor points = tensor(coordinates).reshape({-1, 2}).requires_grad_();
  const Tensor losses = formula(points.select(1, 0), points.select(1, 1));
  losses.sum().backward();
  const std::vector<double> gradients = points.grad().to_vector<double>();
  std::vector<Slope> slopes;
  for (const double loss : losses.to_vector<double>()) {
    const std::size_t i = 2 * slopes.size();
    slopes.push_back({loss, {gradients[i], gradients[i + 1]}});
  }
  return slopes;
}

// One f64 parameter and its rule's state, with no tensor around them.
struct PlainState {
  double x = 0;
  std::vector<double> slots;

  // Takes step `t` with the training kernel.
  void update(const optim::Rule& rule, double lr, Index t, double g) {
    optim::Piece piece{DType::f64, 1, &x, &g};
    std::ranges::transform(slots, piece.slots.begin(), [](double& slot) { return &slot; });
    rule.update(lr, {t, t}, piece);
  }
};

// A run under way.
class Runner {
 public:
  Runner(const Race& race, const optim::Rule& rule, RaceRun& run, const Slope& slope)
      : race_(race),
        rule_(rule),
        run_(run),
        slope_(slope),
        coordinates_{PlainState{race.surface.start.x, std::vector<double>(rule.slots().size())},
                     PlainState{race.surface.start.y, std::vector<double>(rule.slots().size())}} {
    run_.path.push_back({0, point(), slope.loss});
  }

  Point point() const { return {coordinates_[0].x, coordinates_[1].x}; }

  // The training kernel moves the point. The trace only looks on.
  void move(Index t) {
    if (run_.diverged) {
      return;
    }
    for (int axis = 0; axis < 2; ++axis) {
      const double noise = race_.noise * RandomStream{race_.seed}.normal(2 * t + axis);
      gradient_[axis] = slope_.gradient[axis] + noise;
      previous_[axis] = coordinates_[axis];
      coordinates_[axis].update(rule_, run_.lr, t, gradient_[axis]);
    }
  }

  void arrive(Index t, const Slope& slope) {
    if (run_.diverged) {
      return;
    }
    slope_ = slope;
    const double reach = farthest * (1 + std::hypot(race_.surface.start.x, race_.surface.start.y));
    run_.diverged = !std::isfinite(slope.loss) || !(std::hypot(point().x, point().y) < reach);

    const Index late_steps = pieces_in(race_.steps, 10);
    run_.mean_loss += slope.loss / static_cast<double>(race_.steps);
    run_.late_loss +=
        t > race_.steps - late_steps ? slope.loss / static_cast<double>(late_steps) : 0;
    run_.path.push_back({t, point(), slope.loss});
    if (run_.diverged || is_explained(t, race_.steps)) {
      run_.path.back().moves = {last_move(t, 0), last_move(t, 1)};
    }
  }

 private:
  Move last_move(Index t, int axis) const {
    const PlainState& before = previous_[axis];
    return {before.slots,
            optim::explain_step(rule_, run_.lr, {t, t}, before.x, gradient_[axis], before.slots)};
  }

  const Race& race_;
  const optim::Rule& rule_;
  RaceRun& run_;
  Slope slope_;
  std::array<PlainState, 2> coordinates_;
  std::array<PlainState, 2> previous_;
  std::array<double, 2> gradient_{};
};

void run_side_by_side(const Formula& formula, Index steps, std::vector<Runner>& runners) {
  for (Index t = 1; t <= steps; ++t) {
    std::vector<double> coordinates;
    for (Runner& runner : runners) {
      runner.move(t);
      coordinates.insert(coordinates.end(), {runner.point().x, runner.point().y});
    }
    const std::vector<Slope> slopes = slopes_at(formula, coordinates);
    for (std::size_t i = 0; i < runners.size(); ++i) {
      runners[i].arrive(t, slopes[i]);
    }
  }
}

// The run that ends lowest. Of those that end equally low, to rounding, the one that was quickest.
std::size_t best_run(const std::vector<RaceRun>& runs) {
  const double start = runs[0].path[0].loss;
  double lowest = start;
  for (const RaceRun& run : runs) {
    lowest = run.diverged ? lowest : std::min(lowest, run.late_loss);
  }
  const double low_enough = lowest + 1e-12 * (start - lowest);
  const auto rank = [&](const RaceRun& run) {
    return run.diverged ? std::tuple(true, run.lr, 0.0)
                        : std::tuple(false, std::max(run.late_loss, low_enough), run.mean_loss);
  };
  return std::ranges::min_element(runs, {}, rank) - runs.begin();
}

Slope slope_at_start(const Surface& surface) {
  return slopes_at(parse_formula(surface.formula), {surface.start.x, surface.start.y})[0];
}

Racer run_rule(const Race& race, const std::string& optimizer) {
  const auto rule = rule_for(optimizer, race);
  const double own_rate = rule->options().value("lr");
  Racer racer{.label = optimizer,
              .slots = {rule->slots().begin(), rule->slots().end()},
              .rate_given = optim::gives_rate(optimizer)};
  std::set<double> rates(slider_rates.begin(), slider_rates.end());
  if (racer.rate_given) {
    rates.insert(own_rate);
  }
  for (const double rate : rates) {
    racer.runs.push_back({rate});
  }

  const Slope first = slope_at_start(race.surface);
  std::vector<Runner> runners;
  runners.reserve(racer.runs.size());
  for (RaceRun& run : racer.runs) {
    runners.emplace_back(race, *rule, run, first);
  }
  run_side_by_side(parse_formula(race.surface.formula), race.steps, runners);

  racer.chosen =
      racer.rate_given ? std::distance(rates.begin(), rates.find(own_rate)) : best_run(racer.runs);
  rule->options().fill_in("lr", racer.runs[racer.chosen].lr);
  racer.options = rule->options().text();
  return racer;
}

View including(const View& view, Point point, double margin) {
  return {{std::min(view.low.x, point.x - margin), std::min(view.low.y, point.y - margin)},
          {std::max(view.high.x, point.x + margin), std::max(view.high.y, point.y + margin)}};
}

// Around the start, and around the ends of the chosen runs that made progress.
View view_of(const Surface& surface, const std::vector<Racer>& racers) {
  const Point start = surface.start;
  if (surface.view) {
    return including(*surface.view, start, (surface.view->high.x - surface.view->low.x) / 50);
  }
  View view = including({start, start}, start, 0.5 + 1e-3 * std::hypot(start.x, start.y));
  for (const Racer& racer : racers) {
    const RaceRun& run = racer.runs[racer.chosen];
    const Waypoint& end = run.path.back();
    if (!run.diverged && end.loss < run.path[0].loss) {
      view =
          including(view, end.point, std::hypot(end.point.x - start.x, end.point.y - start.y) / 2);
    }
  }
  return view;
}

}  // namespace

void Race::check() const {
  throw_unless(steps >= 1 && steps <= most_steps, "a race has 1 to ", most_steps,
               " steps, but this one has ", steps);
  throw_unless(!optimizers.empty() && optimizers.size() <= most_optimizers, "a race has 1 to ",
               most_optimizers, " optimizers, but this one has ", optimizers.size());
  throw_unless(range::non_negative.contains(noise), "the noise must be a number in ",
               range::non_negative, ", but it is ", noise);
  if (const auto& view = surface.view) {
    throw_unless(range::positive.contains(view->high.x - view->low.x) &&
                     range::positive.contains(view->high.y - view->low.y),
                 "a view's right must be above its left, and its top above its bottom");
  }
  const auto [loss, gradient] = slope_at_start(surface);
  throw_unless(std::isfinite(loss + gradient[0] + gradient[1]), "at the start (", surface.start.x,
               ", ", surface.start.y, ") the function is ", loss, " and its gradient (",
               gradient[0], ", ", gradient[1], "); choose a start where both are finite");
  for (const std::string& optimizer : optimizers) {
    rule_for(optimizer, *this);
  }
}

RaceResult run_race(const Race& race) {
  race.check();
  RaceResult result{race};
  for (const std::string& optimizer : race.optimizers) {
    result.racers.push_back(run_rule(race, optimizer));
  }
  result.view = view_of(race.surface, result.racers);
  return result;
}

}  // namespace gradus::lab
