#pragma once

#include <string>
#include <vector>

#include "gradus/autograd/tensor.hpp"
#include "gradus/lab/observer.hpp"

namespace gradus::lab {

/// An online problem that meets every condition of the regret theorems. Round t's loss is
/// |x - z_t|² for a random target z_t, and x is held in the box [-1, 1] from a start at 0.
struct BoxProblem {
  static constexpr Index dimensions = 10;
  static constexpr Index most_rounds = 100'000'000;
  static constexpr double mu = 1;              ///< the strong convexity, with no factor 1/2
  static constexpr double diameter = 2;        ///< D, which bounds the entries of x - x*
  static constexpr double gradient_bound = 6;  ///< G, since the targets' entries are within ±2

  Index rounds = 16'384;
  std::uint64_t seed = 0;

  /// z_t, for t from 1, in f64. Its entries lie within 0.8 of centres that are spread from -1.2 to
  /// 1.2, so the best fixed point is on two faces of the box.
  Tensor target(Index round) const;
};

/// A rule's regret, beside a theorem's bound for the gradients which that rule met.
struct BoundedRegret {
  std::string theorem;  ///< the rule that it is about, with every option resolved
  std::vector<Index> horizons = {};
  std::vector<double> regret = {};
  std::vector<double> bound = {};
  std::string citation = {};  ///< in Mukkamala and Hein (2017), such as "Theorem 4.2"
};

/// `theorem` is `adagrad`, `rmsprop-variant`, `sc-adagrad` or `sc-rmsprop`, with options that meet
/// its conditions. That rule plays, unless `player` names another, which the bound need not cover.
BoundedRegret play_in_box(const BoxProblem& problem, const std::string& theorem,
                          const std::string& player = {}, const Observer& observer = {});

/// The paper's five bounds, each at the rate that suits it. SC-Adagrad has two: one for a constant
/// damping, and one for a damping that fades.
std::vector<BoundedRegret> play_theorems(const BoxProblem& problem, const Observer& observer = {});

struct BoundsOutcome {
  std::string folder;
  std::string summary;
};

/// What `gradus bounds` does. It writes bounds.csv and report.html to `out`, or to a fresh folder.
BoundsOutcome run_bounds(const BoxProblem& problem, const std::string& out,
                         const Observer& observer);

}  // namespace gradus::lab
