#include "lab/compare/findings.hpp"

#include <algorithm>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/optim/registry.hpp"
#include "lab/compare/plan.hpp"
#include "lab/compare/results.hpp"
#include "lab/measures.hpp"

namespace gradus::lab {
namespace {

using gradus::to_text;

// Of a deviation or a difference. Accuracies all have one scale, so four decimals suit them.
std::string spread_text(double value, bool of_accuracy) {
  return of_accuracy ? fixed_text(value, 4) : score_text(value);
}

std::string bytes_text(double bytes) {
  return bytes == 0    ? "0"
         : bytes < 1e6 ? fixed_text(bytes / 1e3, 1) + " kB"
                       : fixed_text(bytes / 1e6, 1) + " MB";
}

// A run that had more threads is quicker for that alone, so only those with the fewest count.
std::string seconds_text(const Candidate& chosen) {
  const Tensor threads = chosen.over_seeds(&TrialResult::threads);
  const Tensor counts = (threads == threads.min()).to(DType::f64);
  const double mean = (chosen.over_seeds(seconds_of) * counts).sum().item() / counts.sum().item();
  const auto fewest = threads.min().item<Index>();
  return fixed_text(mean, mean < 1 ? 3 : 1) +
         (fewest > 1 ? concat_text(" (", fewest, " threads)") : "");
}

std::vector<std::string> score_row(const Candidate& chosen, const std::vector<std::string>& tuned,
                                   const std::string& plus_or_minus, bool has_classes) {
  const auto mean_and_spread = [&](const Tensor& values, bool of_accuracy) {
    const double spread = values.std().item();
    return score_text(values.mean().item()) +
           (std::isnan(spread) ? "" : plus_or_minus + spread_text(spread, of_accuracy));
  };
  const Tensor last_losses = chosen.over_seeds([](const TrialResult& result) {
    return result.diverged ? NAN : result.history.back().train_loss;
  });
  const Index diverged = chosen.diverged_count();

  std::vector<std::string> row{chosen.name(), to_text(chosen.runs[0].lr)};
  for (const std::string& option : tuned) {
    const double value = tuned_value(chosen.runs[0], option);
    row.push_back(std::isnan(value) ? "-" : to_text(value));
  }
  row.insert(row.end(), {mean_and_spread(chosen.test_scores(), has_classes),
                         interval_text({.low = chosen.test_scores(&Estimate::low).mean().item(),
                                        .high = chosen.test_scores(&Estimate::high).mean().item()}),
                         mean_and_spread(chosen.validation_scores(), has_classes),
                         mean_and_spread(last_losses, false), seconds_text(chosen),
                         bytes_text(chosen.over_seeds(&TrialResult::state_bytes).max().item()),
                         diverged == 0 ? "ok"
                                       : concat_text("diverged (", diverged, " of ",
                                                     chosen.runs.size(), ")")});
  return row;
}

bool is_tuned(const Entrant& entrant) {
  return entrant.tried.front().runs[0].lr != entrant.tried.back().runs[0].lr;
}

std::string tuning_remark(const Standings& standings) {
  if (std::any_of(standings.entrants.begin(), standings.entrants.end(), is_tuned)) {
    return "Each rate is the grid's best on the validation rows, unless it was given.";
  }
  return concat_text(
      "The rates are defaults, or as given, and not tuned, so the order is no ranking; ",
      standings.comparison.grids.contains("lr") ? "the grid left no optimizer a choice."
                                                : "--lr-grid tunes them.");
}

std::string baseline_remark(const Setup& setup) {
  const Dataset& test = setup.test();
  const Assessment blind =
      assess(zeros({test.size(), setup.schema.outputs()}), test, setup.train, setup.schema);
  return concat_text("Scores are on ", test.size(), " test and ",
                     setup.fit.validation ? setup.fit.validation->size() : 0,
                     " validation samples. On the test samples, ", baseline_text(blind), ".");
}

Finding scores(const Setup& setup, const Standings& standings, const std::string& plus_or_minus) {
  const std::string score = score_name(setup.schema);
  const std::vector<std::string> tuned = other_tuned_options(standings.comparison);
  std::vector<std::string> header{"optimizer", "lr"};
  header.insert(header.end(), tuned.begin(), tuned.end());
  header.insert(header.end(), {"test " + score, "95% interval", "validation " + score,
                               train_loss.label, "seconds", "state", "status"});
  Finding finding{
      "After the last epoch", {header}, {baseline_remark(setup), tuning_remark(standings)}};
  for (const Entrant& entrant : standings.entrants) {
    finding.table.push_back(
        score_row(entrant.chosen, tuned, plus_or_minus, !setup.schema.is_regression()));
  }
  if (!setup.caution.empty()) {
    finding.remarks.push_back("Caution: " + setup.caution + ".");
  }
  if (standings.comparison.seeds > 1) {
    finding.remarks.push_back(concat_text("Figures are the mean and the standard deviation over ",
                                          standings.comparison.seeds, " seeds."));
  }
  return finding;
}

// One seed cannot show how far another would move a score. Nor does a loss at a rate that nobody
// chose show that the rule is worse.
std::string verdict(const Standings& standings, const Entrant& entrant, const Entrant& leader,
                    const Difference& gap) {
  if (std::abs(gap.value) <= gap.margin) {
    return "within the noise";
  }
  if (standings.comparison.seeds == 1) {
    return "needs more seeds";
  }
  const bool is_better = (gap.value > 0) == standings.more_is_better;
  const Entrant& loser = is_better ? leader : entrant;
  const bool rate_was_chosen = is_tuned(loser) || optim::gives_rate(loser.chosen.name());
  return concat_text(std::abs(gap.value) <= gap.joint_margin ? "probably " : "",
                     is_better ? "better" : "worse", rate_was_chosen ? "" : " at untuned rates");
}

Finding differences(const Setup& setup, const Standings& standings, const Entrant& leader) {
  Finding finding{
      concat_text("Against ", leader.chosen.name(),
                  setup.fit.validation ? ", the best on validation"
                                       : ", the first listed that did not diverge"),
      {{"optimizer", "difference in test " + score_name(setup.schema), "95% margin", "verdict"}},
      {standings.comparison.seeds > 1
           ? "A margin covers the luck of the seeds and that of the test samples."
           : "With one seed, a margin covers only the luck of the test samples, so no rule can be "
             "ranked; add --seeds 3."}};
  const bool has_classes = !setup.schema.is_regression();
  const auto finished = [](const Entrant& entrant) { return entrant.chosen.diverged_count() == 0; };
  const Index comparisons = std::ranges::count_if(standings.entrants, finished) - 1;
  for (const Entrant& entrant : standings.entrants) {
    const std::string& name = entrant.chosen.name();
    if (!finished(entrant)) {
      finding.table.push_back({name, "-", "-", "diverged"});
    } else if (name != leader.chosen.name()) {
      const Difference gap = difference(entrant.chosen, leader.chosen, comparisons);
      finding.table.push_back(
          {name, (gap.value > 0 ? "+" : "") + spread_text(gap.value, has_classes),
           spread_text(gap.margin, has_classes), verdict(standings, entrant, leader, gap)});
    }
  }
  return finding;
}

// Empty unless a wider grid could hold a better value.
std::string edge_remark(const Candidate& chosen, const std::string& option,
                        const std::vector<double>& grid) {
  const double best = tuned_value(chosen.runs[0], option);
  const bool is_lowest = best == grid.front();
  if (grid.size() < 2 || chosen.diverged_count() > 0 || (!is_lowest && best != grid.back()) ||
      !takes_value_beyond(chosen.runs[0], option, is_lowest ? -1 : 1)) {
    return "";
  }
  return concat_text("The best ", option, " for ", chosen.name(), ", ", best,
                     ", is at the grid's edge; a ", is_lowest ? "lower" : "higher",
                     " one may do better.");
}

Finding sensitivity(const Setup& setup, const Standings& standings, const std::string& option) {
  const std::vector<double> grid = grid_of(standings.comparison, option);
  Finding finding{concat_text("Validation ", score_name(setup.schema), " by ", option,
                              standings.comparison.grids.size() > 1
                                  ? ", each at the best of the other grids' values"
                                  : ""),
                  {{"optimizer"}}};
  for (const double value : grid) {
    finding.table[0].push_back(to_text(value));
  }
  for (const Entrant& entrant : standings.entrants) {
    std::vector<std::string> row{entrant.chosen.name()};
    for (const double value : grid) {
      if (const auto best = standings.best_at(entrant, option, value)) {
        row.push_back(best->diverged_count() > 0
                          ? "diverged"
                          : score_text(best->validation_scores().mean().item()));
      }
    }
    if (row.size() > 1) {
      finding.table.push_back(row);
    }
    if (std::string remark = edge_remark(entrant.chosen, option, grid); !remark.empty()) {
      finding.remarks.push_back(std::move(remark));
    }
  }
  return finding;
}

}  // namespace

std::vector<Finding> findings(const Setup& setup, const Standings& standings,
                              const std::string& plus_or_minus) {
  std::vector<Finding> found{scores(setup, standings, plus_or_minus)};
  if (standings.leader) {
    found.push_back(differences(setup, standings, *standings.leader));
  }
  for (const auto& [option, grid] : standings.comparison.grids) {
    found.push_back(sensitivity(setup, standings, option));
  }
  std::erase_if(found, [](const Finding& finding) { return finding.table.size() == 1; });
  return found;
}

}  // namespace gradus::lab
