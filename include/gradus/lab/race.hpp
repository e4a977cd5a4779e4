#pragma once

#include "gradus/lab/surface.hpp"
#include "gradus/optim/explained_step.hpp"

namespace gradus::lab {

/// Optimizers on one surface, each at many learning rates, in f64. Their parameter is the matrix
/// [[x, y]].
struct Race {
  static constexpr Index most_steps = 10000;
  static constexpr std::size_t most_optimizers = 40;

  Surface surface;
  std::vector<std::string> optimizers;
  Index steps = 200;  ///< for the l_p rules, each counts as an epoch
  double noise = 0;   ///< the deviation of normal noise on each gradient, the same in every run
  std::uint64_t seed = 0;

  /// Throws for any mistake, without running.
  void check() const;
};

/// The step of one coordinate.
struct Move {
  std::vector<double> state_before;
  optim::ExplainedStep explained;
};

/// Where a run is after a step, and how it got there. The start has no moves, and in a long race
/// only a selection of the steps have them.
struct Waypoint {
  Index step;
  Point point;
  double loss;
  std::vector<Move> moves = {};  ///< of x, then of y
};

/// One rule at one rate.
struct RaceRun {
  double lr;
  std::vector<Waypoint> path = {};  ///< the start, and every step
  bool diverged = false;            ///< at the last waypoint
  double mean_loss = 0;             ///< over all steps
  double late_loss = 0;             ///< over the last tenth of them
};

struct Racer {
  std::string label;    ///< as it was written
  std::string options;  ///< all resolved, with the rate of the chosen run
  std::vector<std::string> slots;
  bool rate_given;
  std::vector<RaceRun> runs;  ///< by rising rate
  std::size_t chosen = 0;     ///< the run at the given rate, or else the best
};

struct RaceResult {
  Race race;
  std::vector<Racer> racers;
  View view;  ///< the surface's own, or else one around the chosen runs
};

RaceResult run_race(const Race& race);

/// A table of each rule's chosen run.
std::string race_summary(const RaceResult& result);

/// One HTML page that needs no network.
void write_race_page(const std::string& path, const RaceResult& result);

}  // namespace gradus::lab
