#include "gradus/lab/race.hpp"

#include <set>

#include "gradus/runtime/random.hpp"
#include "lab/teaching/walker.hpp"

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

// A run under way.
class Runner {
 public:
  Runner(const Race& race, const std::string& optimizer, const Formula& formula, RaceRun& run,
         const Slope& slope)
      : race_(race),
        optimizer_(optimizer),
        formula_(formula),
        run_(run),
        walker_(start()),
        slopes_{slope} {
    run_.path.push_back({0, point(), slope.loss});
  }

  Point point() const { return walker_.point(); }

  void move(Index t) {
    if (!run_.diverged) {
      std::vector<Move> moves = step(walker_, t, is_explained(t, race_.steps));
      run_.path.push_back({t, point(), 0, std::move(moves)});
    }
  }

  void arrive(Index t, const Slope& slope) {
    if (run_.diverged) {
      return;
    }
    slopes_.push_back(slope);
    run_.path.back().loss = slope.loss;
    const double reach = farthest * (1 + std::hypot(race_.surface.start.x, race_.surface.start.y));
    run_.diverged = !std::isfinite(slope.loss) || !(std::hypot(point().x, point().y) < reach);

    const Index late_steps = pieces_in(race_.steps, 10);
    run_.mean_loss += slope.loss / static_cast<double>(race_.steps);
    run_.late_loss +=
        t > race_.steps - late_steps ? slope.loss / static_cast<double>(late_steps) : 0;
    if (run_.diverged && run_.path.back().moves.empty()) {
      run_.path.back().moves = replay_to_explain(t);
    }
  }

 private:
  Walker start() const {
    Walker walker(optimizer_, formula_, race_.surface.start, race_.steps);
    walker.optimizer().set_lr(run_.lr);
    return walker;
  }

  std::vector<Move> step(Walker& walker, Index t, bool explains) const {
    const RandomStream stream{race_.seed};
    const std::array noise{race_.noise * stream.normal(2 * t),
                           race_.noise * stream.normal(2 * t + 1)};
    return walker.step(slopes_[t - 1], noise, explains ? 2 : 0);
  }

  std::vector<Move> replay_to_explain(Index last) const {
    Walker again = start();
    for (Index t = 1; t < last; ++t) {
      step(again, t, false);
    }
    return step(again, last, true);
  }

  const Race& race_;
  const std::string& optimizer_;
  const Formula& formula_;
  RaceRun& run_;
  Walker walker_;
  std::vector<Slope> slopes_;  // along the path
};

void run_side_by_side(const Formula& formula, Index steps, std::vector<Runner>& runners) {
  for (Index t = 1; t <= steps; ++t) {
    std::vector<Point> points;
    for (Runner& runner : runners) {
      runner.move(t);
      points.push_back(runner.point());
    }
    const std::vector<Slope> slopes = slopes_at(formula, points);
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

Racer run_rule(const Race& race, const std::string& optimizer) {
  const auto sample = optim::make_sample(optimizer);
  const double own_rate = sample->lr();
  Racer racer{.label = optimizer,
              .slots = slot_names_of(*sample),
              .rate_given = optim::gives_rate(optimizer)};
  std::set<double> rates(slider_rates.begin(), slider_rates.end());
  if (racer.rate_given) {
    rates.insert(own_rate);
  }
  for (const double rate : rates) {
    racer.runs.push_back({rate});
  }

  const Formula formula = parse_formula(race.surface.formula);
  const Slope first = slope_at_start(race.surface);
  std::vector<Runner> runners;
  runners.reserve(racer.runs.size());
  for (RaceRun& run : racer.runs) {
    runners.emplace_back(race, optimizer, formula, run, first);
  }
  run_side_by_side(formula, race.steps, runners);

  racer.chosen =
      racer.rate_given ? std::distance(rates.begin(), rates.find(own_rate)) : best_run(racer.runs);
  const optim::Suggestions rate{{"lr", racer.runs[racer.chosen].lr}};
  racer.options = Walker(optimizer, formula, {}, race.steps, rate).optimizer().describe();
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
  slope_at_start(surface);
  for (const std::string& optimizer : optimizers) {
    optim::make_sample(optimizer, {steps, 1});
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
