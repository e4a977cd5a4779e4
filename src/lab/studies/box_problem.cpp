// A problem that meets the conditions of the regret theorems, and a rule's play on it.
#include <numbers>

#include "gradus/lab/regret_bounds.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/join.hpp"
#include "gradus/ops/math.hpp"
#include "gradus/optim/parameters.hpp"
#include "gradus/optim/registry.hpp"
#include "gradus/runtime/random.hpp"
#include "lab/studies/horizons.hpp"
#include "lab/studies/regret_theorem.hpp"

namespace gradus::lab {
namespace {

constexpr double farthest_centre = 1.2;
constexpr double noise = 0.8;

void stop_if_asked(const Observer& observer) {
  if (observer.wants_to_stop()) {
    throw Stopped("stopped before the last round");
  }
}

// For each horizon T, the x* that makes Σ |x - z_t|² least in the box, and that sum.
struct Hindsight {
  Tensor best_points;  // [horizons, dimensions]
  std::vector<double> total_losses;
};

// x* is the targets' mean, clamped.
Hindsight look_back(const BoxProblem& problem, const std::vector<Index>& horizons,
                    const Observer& observer) {
  std::vector<Tensor> points;
  std::vector<double> total_losses;
  const Tensor sum = zeros({BoxProblem::dimensions}, DType::f64);
  double sum_of_squares = 0;
  for (Index t = 1; t <= problem.rounds; ++t) {
    stop_if_asked(observer);
    const Tensor z = problem.target(t);
    sum += z;
    sum_of_squares += square(z).sum().item();
    if (t == horizons[points.size()]) {
      const auto rounds = static_cast<double>(t);
      const Tensor x = points.emplace_back((sum / rounds).clamp_(-1, 1));
      total_losses.push_back((rounds * square(x) - 2 * x * sum).sum().item() + sum_of_squares);
    }
  }
  return {stack(points), total_losses};
}

}  // namespace

Tensor BoxProblem::target(Index round) const {
  const RandomStream stream = RandomStream{seed}.branch(round);
  std::vector<double> z(dimensions);
  for (Index i = 0; i < dimensions; ++i) {
    const double place = static_cast<double>(i) / (dimensions - 1);
    z[i] = farthest_centre * (2 * place - 1) + noise * (2 * stream.uniform(i) - 1);
  }
  return tensor(z);
}

BoundedRegret play_in_box(const BoxProblem& problem, const std::string& theorem,
                          const std::string& player, const Observer& observer) {
  throw_unless(problem.rounds > 0 && problem.rounds <= BoxProblem::most_rounds,
               "the rounds must be from 1 to ", BoxProblem::most_rounds, ", but they are ",
               problem.rounds);
  RegretTheorem claim(theorem);
  BoundedRegret result{.theorem = claim.rule(),
                       .horizons = horizons_up_to(problem.rounds),
                       .citation = claim.citation()};
  const Hindsight hindsight = look_back(problem, result.horizons, observer);
  const std::vector<Tensor> x{zeros({BoxProblem::dimensions}, DType::f64).requires_grad_()};
  const auto optimizer = optim::make(player.empty() ? theorem : player, x, {1, problem.rounds});

  double total_loss = 0;
  for (Index t = 1; t <= problem.rounds; ++t) {
    stop_if_asked(observer);
    const Tensor target = problem.target(t);
    const Tensor miss = x[0].detach() - target;
    total_loss += square(miss).sum().item();
    claim.observe(x[0].detach(), 2 * miss, hindsight.best_points);
    optimizer->step([&] {
      optimizer->zero_grad();
      Tensor loss = square(x[0] - target).sum();
      loss.backward();
      return loss;
    });
    optim::project_onto_box(x, -1, 1);
    if (const Index horizon = std::ssize(result.regret); t == result.horizons[horizon]) {
      result.regret.push_back(total_loss - hindsight.total_losses[horizon]);
      result.bound.push_back(claim.bound(horizon));
    }
  }
  return result;
}

std::vector<BoundedRegret> play_theorems(const BoxProblem& problem, const Observer& observer) {
  // D / √2 minimises Adagrad's bound, and nearly the variant's.
  const std::string root_rate = rounded_text(BoxProblem::diameter / std::numbers::sqrt2, 3);
  // gamma, xi1 = 0.1 and xi2 = 1 are the paper's settings for convex problems.
  constexpr double gamma = 0.9;
  std::vector<BoundedRegret> results;
  for (const std::string& theorem :
       {"adagrad:lr=" + root_rate, concat_text("rmsprop-variant:gamma=", gamma, ",lr=", root_rate),
        concat_text("sc-adagrad:xi1=0,xi2=1,lr=", least_sc_rate(1)),
        concat_text("sc-adagrad:xi1=0.1,xi2=1,lr=", least_sc_rate(1)),
        concat_text("sc-rmsprop:xi1=0.1,xi2=1,gamma=", gamma, ",lr=", least_sc_rate(gamma))}) {
    results.push_back(play_in_box(problem, theorem, {}, observer));
  }
  return results;
}

}  // namespace gradus::lab
