// The regret theorems. tests/cli checks `gradus regret` against plain loops.
#include <algorithm>
#include <cmath>
#include <functional>

#include "gradus/lab.hpp"
#include "support/catch.hpp"

using namespace gradus;

namespace {

const lab::BoxProblem box{.rounds = 8192, .seed = 3};
const std::string adagrad = "adagrad:lr=1.5";
const std::string variant = "rmsprop-variant:lr=1.5,gamma=0.9";
const std::string sc_adagrad = "sc-adagrad:lr=18,xi1=0,xi2=1";
const std::string fading_sc_adagrad = "sc-adagrad:lr=18,xi1=0.1,xi2=1";
const std::string sc_rmsprop = "sc-rmsprop:lr=19.8,gamma=0.9,xi1=0.1,xi2=1";

// One coordinate's game, with an entry for each round.
struct History {
  std::vector<double> x;
  std::vector<double> sum;  // t v, which at gamma = 1 is Adagrad's sum of the squares
  double best = 0;
  double regret = 0;
};

using StepFormula = std::function<double(double g, double sum)>;
using BoundFormula = std::function<double(const History&)>;

struct ByHand {
  double gamma;
  StepFormula step;
  BoundFormula bound;
};

History play_by_hand(const ByHand& rule, Index coordinate, Index rounds) {
  History history;
  std::vector<double> targets;
  double x = 0;
  double v = 0;
  double mean = 0;
  for (Index round = 1; round <= rounds; ++round) {
    const auto t = static_cast<double>(round);
    const double z = targets.emplace_back(box.target(round).span<double>()[coordinate]);
    const double g = 2 * (x - z);
    history.regret += (x - z) * (x - z);
    v += rule.gamma / t * (g * g - v);
    history.x.push_back(x);
    history.sum.push_back(t * v);
    x = std::clamp(x - rule.step(g, t * v), -1.0, 1.0);
    mean += z / static_cast<double>(rounds);
  }
  history.best = std::clamp(mean, -1.0, 1.0);
  for (const double z : targets) {
    history.regret -= std::pow(history.best - z, 2);
  }
  return history;
}

double sum_over_coordinates(const ByHand& rule, Index rounds, const BoundFormula& formula) {
  double total = 0;
  for (Index i = 0; i < lab::BoxProblem::dimensions; ++i) {
    total += formula(play_by_hand(rule, i, rounds));
  }
  return total;
}

// The formulas below have the paper's symbols, with D² = 4 and G² = 36 filled in.
ByHand theorem_4_1(double alpha, double gamma) {
  return {gamma, [=](double g, double sum) { return alpha * g / (std::sqrt(sum) + 1e-8); },
          [=](const History& h) {
            return (2 / alpha + alpha * (2 - gamma) / gamma) * (std::sqrt(h.sum.back()) + 1e-8);
          }};
}

StepFormula sc_step(double alpha, double xi1, double xi2) {
  return [=](double g, double sum) { return alpha * g / (sum + xi2 * std::exp(-xi1 * sum)); };
}

// The paper's equation 7.
ByHand theorem_3_1(double alpha, double delta) {
  return {1, sc_step(alpha, 0, delta), [=](const History& h) {
            return 2 * delta / alpha + alpha / 2 * std::log((h.sum.back() + delta) / delta);
          }};
}

// The corollary as it is printed has a `share` of 1 / d, and a `least` of (log(xi1 xi2) + 1) / xi1.
ByHand corollary_3_1(double alpha, double xi1, double xi2, double share, double least) {
  return {1, sc_step(alpha, xi1, xi2), [=](const History& h) {
            const double fading = std::exp(-xi1 * h.sum.back());
            return 2 * xi2 / alpha - share * alpha / 2 * std::log(xi2 * std::exp(-xi1 * 36)) +
                   alpha / 2 * std::log(h.sum.back() + xi2 * fading) +
                   alpha * xi2 / (2 * least) * (1 - fading);
          }};
}

ByHand theorem_4_2(double alpha, double gamma, double xi1, double xi2) {
  return {gamma, sc_step(alpha, xi1, xi2), [=](const History& h) {
            const auto delta = [&](std::size_t t) { return xi2 * std::exp(-xi1 * h.sum[t]); };
            const std::size_t last = h.x.size() - 1;
            double third_inf = INFINITY;
            double fourth_inf = INFINITY;
            for (std::size_t t = 0; t <= last; ++t) {
              third_inf = std::min(third_inf, std::pow(h.x[t] - h.best, 2) / alpha -
                                                  alpha / (gamma * (h.sum[t] + delta(t))));
              fourth_inf = std::min(fourth_inf, h.sum[t] + delta(t));
            }
            return 2 * delta(0) / alpha +
                   alpha / (2 * gamma) * std::log((h.sum[last] + delta(last)) / delta(0)) +
                   third_inf * (delta(last) - delta(0)) / 2 +
                   alpha / (2 * gamma) * (1 - gamma) * (1 + std::log(h.x.size())) / fourth_inf;
          }};
}

void check_that_the_bound_holds(const lab::BoundedRegret& result) {
  REQUIRE(result.regret.size() == 13);
  for (std::size_t i = 0; i < result.regret.size(); ++i) {
    CAPTURE(result.theorem, result.horizons[i]);
    CHECK(result.regret[i] <= result.bound[i]);
  }
}

// The regret that each doubling of T adds, from 1,024 rounds to 16,384. It is a mean over seeds,
// since one seed's has a deviation of about 5.
std::vector<double> gains_of(const std::string& player) {
  constexpr std::uint64_t seeds = 8;
  std::vector<double> gains(4);
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const std::vector<double> regret = lab::play_in_box({16384, seed}, sc_adagrad, player).regret;
    for (std::size_t i = 0; i < gains.size(); ++i) {
      gains[i] += (regret.at(11 + i) - regret.at(10 + i)) / seeds;
    }
  }
  return gains;
}

}  // namespace

TEST_CASE("the box problem has the constants that it claims") {
  double farthest = 0;
  for (Index round = 1; round <= box.rounds; ++round) {
    farthest = std::max(farthest, abs(box.target(round)).max().item());
  }
  CHECK(2 * (1 + farthest) <= lab::BoxProblem::gradient_bound);
  CHECK(2 * (1 + farthest) > 0.99 * lab::BoxProblem::gradient_bound);
}

TEST_CASE("the regret and the bounds are those of plain loops") {
  // v + 4 exp(-v / 2) is least where its slope, 1 - 2 exp(-v / 2), is 0.
  const double least_of_fast_fading = 2 * std::log(2.0) + 2;
  const std::map<std::string, ByHand> expected{
      {adagrad, theorem_4_1(1.5, 1)},
      {variant, theorem_4_1(1.5, 0.9)},
      {sc_adagrad, theorem_3_1(18, 1)},
      {fading_sc_adagrad, corollary_3_1(18, 0.1, 1, 1, 1)},
      {"sc-adagrad:lr=18", corollary_3_1(18, 0.1, 0.1, 1, 0.1)},
      {"sc-adagrad:lr=20,xi1=0.5,xi2=4", corollary_3_1(20, 0.5, 4, 1, least_of_fast_fading)},
      {sc_rmsprop, theorem_4_2(19.8, 0.9, 0.1, 1)},
      {"sc-rmsprop:lr=30,gamma=0.5,xi1=3,xi2=0.8", theorem_4_2(30, 0.5, 3, 0.8)},
      // The paper says that at gamma = 1 the bound is SC-Adagrad's.
      {"sc-rmsprop:lr=18,gamma=1,xi1=0,xi2=0.5", theorem_3_1(18, 0.5)}};
  for (const auto& [theorem, by_hand] : expected) {
    const lab::BoundedRegret result = lab::play_in_box(box, theorem);
    for (const std::size_t i : {0, 3, 13}) {
      const Index rounds = result.horizons.at(i);
      CAPTURE(theorem, rounds);
      CHECK_THAT(result.regret[i],
                 WithinRel(sum_over_coordinates(by_hand, rounds, &History::regret), 1e-7));
      CHECK_THAT(result.bound[i],
                 WithinRel(sum_over_coordinates(by_hand, rounds, by_hand.bound), 1e-7));
    }
  }
}

TEST_CASE("each bound holds at every T, for any targets") {
  const lab::BoxProblem problem{.rounds = 4096, .seed = GENERATE(0U, 1U, 2U)};
  const std::vector<lab::BoundedRegret> results = lab::play_theorems(problem);
  REQUIRE(results.size() == 5);
  std::ranges::for_each(results, check_that_the_bound_holds);
  for (const char* default_damping : {"sc-adagrad:lr=18", "sc-rmsprop:lr=19.8"}) {
    check_that_the_bound_holds(lab::play_in_box(problem, default_damping));
  }
}

TEST_CASE("Corollary 3.1 as printed holds at the paper's damping, but not at every one") {
  const auto printed_bound = [](double xi1, Index rounds) {
    const ByHand printed =
        corollary_3_1(18, xi1, 1, 1.0 / lab::BoxProblem::dimensions, (std::log(xi1) + 1) / xi1);
    return sum_over_coordinates(printed, rounds, printed.bound);
  };
  const lab::BoundedRegret usual = lab::play_in_box(box, fading_sc_adagrad);
  for (std::size_t i = 0; i < usual.horizons.size(); ++i) {
    CHECK(usual.regret[i] <= printed_bound(0.1, usual.horizons[i]));
  }
  const lab::BoundedRegret faster = lab::play_in_box(box, "sc-adagrad:lr=18,xi1=0.36,xi2=1");
  CHECK(printed_bound(0.36, box.rounds) < 0);
  CHECK(faster.regret.back() > 0);
  CHECK(faster.regret.back() < faster.bound.back());
}

TEST_CASE("a wrong rule at the same rate breaks each bound") {
  // RMSProp's memory never lengthens, and the others have the root that the SC rules drop.
  for (const auto& [theorem, wrong] : {std::pair{adagrad, "rmsprop:lr=1.5"},
                                       {variant, "rmsprop:lr=1.5"},
                                       {sc_adagrad, "adagrad:lr=18"},
                                       {fading_sc_adagrad, "adagrad:lr=18"},
                                       {sc_rmsprop, "rmsprop-variant:lr=19.8"}}) {
    CAPTURE(theorem);
    const lab::BoundedRegret right = lab::play_in_box(box, theorem);
    const lab::BoundedRegret control = lab::play_in_box(box, theorem, wrong);
    CHECK(right.regret.back() < right.bound.back());
    CHECK(control.regret.back() > 2 * control.bound.back());
  }
}

// At the rate lr / (t Var g), a coordinate's squared error settles at about lr / (4 t). Eight
// coordinates have their minimum inside the box, so each doubling of T adds 8 (lr / 4) log 2.
TEST_CASE("the SC rules' regret grows like log T, and Adagrad's like the root of T") {
  for (const std::string& player : {sc_adagrad, std::string("sc-rmsprop:lr=18,xi2=1")}) {
    for (const double gain : gains_of(player)) {
      CAPTURE(player);
      CHECK_THAT(gain, WithinRel(8 * 18.0 / 4 * std::log(2.0), 0.2));
    }
  }
  const std::vector<double> control = gains_of(adagrad);
  CHECK_THAT(control.back() / control.front(), WithinRel(std::sqrt(8.0), 0.2));
}

TEST_CASE("there is no bound outside a theorem's conditions") {
  CHECK_THROWS_WITH(lab::play_in_box(box, "sc-adagrad:lr=17,xi1=0"), mentions("at least 18"));
  CHECK_THROWS_WITH(lab::play_in_box(box, "sc-rmsprop:lr=19.7"), mentions("at least 19.8"));
  CHECK_THROWS_WITH(lab::play_in_box(box, "sc-rmsprop:lr=20,xi2=1.1"), mentions("at most 1"));
  CHECK_THROWS_WITH(lab::play_in_box(box, "adagrad:weight_decay=1"), mentions("weight_decay"));
  CHECK_THROWS_WITH(lab::play_in_box(box, "adam"), mentions("not for adam"));
  CHECK_THROWS_WITH(lab::play_in_box({.rounds = 0}, adagrad), mentions("rounds"));
}
