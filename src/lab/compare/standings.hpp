#pragma once

#include <span>

#include "gradus/lab/comparison.hpp"
#include "gradus/ops/create.hpp"

// What a comparison's runs say. The test rows are only ever reported, and choose nothing.
namespace gradus::lab {

// The runs of one optimizer at one point of the grids, a run for each seed.
struct Candidate {
  std::span<const Trial> runs;

  const std::string& name() const { return runs[0].optimizer; }
  Index diverged_count() const;

  // `value(result)` for each seed.
  Tensor over_seeds(const auto& value) const {
    std::vector<double> values;
    for (const Trial& run : runs) {
      values.push_back(std::invoke(value, run.result));
    }
    return tensor(values);
  }

  Tensor validation_scores() const { return over_seeds(&TrialResult::validation_score); }
  Tensor test_scores(double Estimate::*part = &Estimate::value) const {
    return over_seeds([&](const TrialResult& result) { return result.test_score.*part; });
  }
};

struct Entrant {
  std::vector<Candidate> tried;
  Candidate chosen;
};

// A candidate's mean test score less another's, and how far chance alone may move that.
struct Difference {
  double value;
  double margin;        // of a 95% interval
  double joint_margin;  // wider, so that those of all the comparisons hold at once in 95% of cases
};

// Neither may have diverged.
Difference difference(const Candidate& candidate, const Candidate& reference, Index comparisons);

struct Standings {
  Standings(const Comparison& comparison, const Schema& schema, const std::vector<Trial>& trials);

  // The best of those with this value of an option, if there are any.
  std::optional<Candidate> best_at(const Entrant& entrant, const std::string& option,
                                   double value) const;

  const Comparison& comparison;
  bool more_is_better;
  std::vector<Entrant> entrants;  // in the order asked for

  // The best on validation, or without validation rows the first, of those that did not diverge.
  std::optional<Entrant> leader;

 private:
  Candidate best_of(const std::vector<Candidate>& candidates) const;
};

}  // namespace gradus::lab
