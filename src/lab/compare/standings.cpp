#include "lab/compare/standings.hpp"

#include <algorithm>
#include <numbers>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/join.hpp"
#include "lab/compare/results.hpp"

namespace gradus::lab {
namespace {

// This `share` of Student's distribution lies within this of 0.
// With t = sqrt(n) tan(angle), the density is proportional to cos(angle)^(n - 1) on a finite range.
double student_t(Index degrees_of_freedom, double share) {
  constexpr int slices = 20'000;
  constexpr double width = std::numbers::pi / 2 / slices;
  std::vector<double> area(slices + 1);
  for (int i = 0; i < slices; ++i) {
    area[i + 1] = area[i] + std::pow(std::cos((i + 0.5) * width), degrees_of_freedom - 1);
  }
  const double wanted = share * area.back();
  const Index i = std::upper_bound(area.begin(), area.end(), wanted) - area.begin() - 1;
  const double angle =
      (static_cast<double>(i) + (wanted - area[i]) / (area[i + 1] - area[i])) * width;
  return std::sqrt(degrees_of_freedom) * std::tan(angle);
}

// Half the width of the interval for the mean of these; 0 if one value gives no spread.
double margin_of_mean(const Tensor& values, double confidence) {
  const Index count = values.numel();
  return count < 2 ? 0 : student_t(count - 1, confidence) * values.std().item() / std::sqrt(count);
}

// The mean over the seeds.
Tensor test_groups(const Candidate& candidate) {
  std::vector<Tensor> groups;
  for (const Trial& run : candidate.runs) {
    groups.push_back(tensor(run.result.test_groups));
  }
  return stack(groups).mean(0);
}

}  // namespace

Index Candidate::diverged_count() const {
  return over_seeds(&TrialResult::diverged).sum().item<Index>();
}

// Chance comes in twice: through the seeds, and through which rows are the test rows. The two
// candidates share both, so each is measured on paired differences, which cancel what is common.
Difference difference(const Candidate& candidate, const Candidate& reference, Index comparisons) {
  const Tensor by_seed = candidate.test_scores() - reference.test_scores();
  const Tensor by_group = test_groups(candidate) - test_groups(reference);
  const auto margin = [&](double risk) {
    return std::hypot(margin_of_mean(by_seed, 1 - risk), margin_of_mean(by_group, 1 - risk));
  };
  // Bonferroni's correction shares the risk out among the comparisons.
  return {by_seed.mean().item(), margin(0.05), margin(0.05 / static_cast<double>(comparisons))};
}

Standings::Standings(const Comparison& comparison, const Schema& schema,
                     const std::vector<Trial>& trials)
    : comparison(comparison), more_is_better(!schema.is_regression()) {
  for (Index first = 0; first < std::ssize(trials); first += comparison.seeds) {
    const Candidate candidate{std::span(trials).subspan(first, comparison.seeds)};
    if (entrants.empty() || entrants.back().tried[0].name() != candidate.name()) {
      entrants.emplace_back();
    }
    entrants.back().tried.push_back(candidate);
  }
  std::vector<Candidate> finalists;
  for (Entrant& entrant : entrants) {
    entrant.chosen = best_of(entrant.tried);
    finalists.push_back(entrant.chosen);
  }
  const Candidate best = best_of(finalists);
  for (const Entrant& entrant : entrants) {
    if (entrant.chosen.name() == best.name() && best.diverged_count() == 0) {
      leader = entrant;
    }
  }
}

std::optional<Candidate> Standings::best_at(const Entrant& entrant, const std::string& option,
                                            double value) const {
  std::vector<Candidate> matching = entrant.tried;
  std::erase_if(matching, [&](const Candidate& candidate) {
    return tuned_value(candidate.runs[0], option) != value;
  });
  return matching.empty() ? std::nullopt : std::optional(best_of(matching));
}

// A few validation rows often give equal accuracies, and then their loss decides.
Candidate Standings::best_of(const std::vector<Candidate>& candidates) const {
  const auto merit = [&](const Candidate& candidate) {
    const double score = candidate.validation_scores().mean().item();
    if (std::isnan(score)) {
      return std::tuple(-candidate.diverged_count(), 0.0, 0.0);
    }
    const Tensor losses = candidate.over_seeds(
        [](const TrialResult& result) { return result.history.back().validation.loss; });
    // In single precision, so that the order in which equal counts were added decides nothing.
    const double rounded = static_cast<float>(score);
    return std::tuple(Index{0}, more_is_better ? rounded : -rounded, -losses.mean().item());
  };
  return *std::max_element(
      candidates.begin(), candidates.end(),
      [&](const Candidate& a, const Candidate& b) { return merit(a) < merit(b); });
}

}  // namespace gradus::lab
