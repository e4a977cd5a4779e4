#include "lab/comparison_results.hpp"

#include <algorithm>
#include <span>

#include "gradus/ops/create.hpp"
#include "lab/csv_text.hpp"
#include "lab/measures.hpp"

namespace gradus::lab {
namespace {

using Seeds = std::span<const Trial>;  // one optimizer at one rate

double final_value(const Trial& trial, const Measure& measure) {
  return trial.diverged ? NAN : measure.of(trial.history.back());
}

double seconds_of(const Trial& trial) {
  double seconds = 0;
  for (const EpochReport& report : trial.history) {
    seconds += report.seconds;
  }
  return seconds;
}

template <class Value>
Tensor over_seeds(Seeds seeds, const Value& value) {
  std::vector<double> values;
  for (const Trial& trial : seeds) {
    values.push_back(value(trial));
  }
  return tensor(values);
}

// What the runs are judged by.
struct Criterion {
  std::string name;
  Estimate Assessment::*estimate;
  double sign;  // 1 if more is better
};

Criterion criterion_of(const Setup& setup) {
  return setup.schema.is_regression() ? Criterion{"RMSE", &Assessment::rmse, -1}
                                      : Criterion{"accuracy", &Assessment::accuracy, 1};
}

Tensor scores(Seeds seeds, Assessment Trial::*set, const Criterion& criterion,
              double Estimate::*part = &Estimate::value) {
  return over_seeds(seeds,
                    [&](const Trial& trial) { return trial.*set.*criterion.estimate.*part; });
}

Index diverged_count(Seeds seeds) {
  return std::count_if(seeds.begin(), seeds.end(),
                       [](const Trial& trial) { return trial.diverged; });
}

// For each optimizer, the rate with the best validation score. The test set has no say.
std::vector<Seeds> chosen_rates(const std::vector<Trial>& trials, Index seeds,
                                const Criterion& criterion) {
  const auto merit = [&](Seeds runs) {
    return diverged_count(runs) > 0
               ? -HUGE_VAL
               : criterion.sign * scores(runs, &Trial::validation, criterion).mean().item();
  };
  std::vector<Seeds> chosen;
  for (Index first = 0; first < std::ssize(trials); first += seeds) {
    const Seeds runs = std::span(trials).subspan(first, seeds);
    if (chosen.empty() || chosen.back()[0].optimizer != runs[0].optimizer) {
      chosen.push_back(runs);
    } else if (merit(runs) > merit(chosen.back())) {
      chosen.back() = runs;
    }
  }
  return chosen;
}

Rows summary_rows(const std::vector<Seeds>& chosen, const Criterion& criterion,
                  const char* plus_or_minus) {
  Rows rows{{"optimizer", "lr", "test " + criterion.name, "95% interval",
             "validation " + criterion.name, train_loss.label, "seconds", "status"}};
  for (const Seeds seeds : chosen) {
    const Index diverged = diverged_count(seeds);
    const auto cell = [&](const Tensor& values) {
      const double spread = values.std().item();
      return score_text(values.mean().item()) +
             (std::isnan(spread)
                  ? ""
                  : plus_or_minus + (spread < 1 ? fixed_text(spread, 4) : score_text(spread)));
    };
    const Estimate interval{
        .low = scores(seeds, &Trial::test, criterion, &Estimate::low).mean().item(),
        .high = scores(seeds, &Trial::test, criterion, &Estimate::high).mean().item()};
    const auto last_loss = [](const Trial& trial) { return final_value(trial, train_loss); };
    rows.push_back(
        {seeds[0].optimizer, to_text(seeds[0].lr), cell(scores(seeds, &Trial::test, criterion)),
         interval_text(interval), cell(scores(seeds, &Trial::validation, criterion)),
         cell(over_seeds(seeds, last_loss)),
         fixed_text(over_seeds(seeds, seconds_of).mean().item(), 1),
         diverged == 0 ? "ok" : concat_text("diverged (", diverged, " of ", seeds.size(), ")")});
  }
  return rows;
}

Rows resolved_options(const std::vector<Seeds>& chosen) {
  Rows rows;
  for (const Seeds seeds : chosen) {
    rows.push_back({seeds[0].optimizer, seeds[0].options});
  }
  return rows;
}

std::string caveat(const Comparison& comparison) {
  const std::string rates =
      comparison.lr_grid.empty()
          ? "The rates are defaults, or as given, and not tuned, so the order is no ranking; "
            "--lr-grid tunes them."
          : "Each rate is the grid's best on the validation rows, unless it was given.";
  return rates +
         (comparison.seeds == 1
              ? " With one seed, a small difference may be chance; --seeds shows the spread."
              : concat_text(" Figures are the mean and the standard deviation over ",
                            comparison.seeds, " seeds."));
}

// Empty if no run reached its end.
std::string baseline_sentence(const std::vector<Trial>& trials) {
  const auto scored = std::find_if(trials.begin(), trials.end(),
                                   [](const Trial& trial) { return !trial.diverged; });
  if (scored == trials.end()) {
    return "";
  }
  return concat_text("Scores are on ", scored->test.count, " test and ", scored->validation.count,
                     " validation samples. On the test samples, ", baseline_text(scored->test),
                     ".\n");
}

// The mean over the seeds, for as long as all of them ran.
Chart mean_curves(const std::vector<Seeds>& chosen, const Measure& measure, const char* title) {
  Chart chart{title, "epoch", measure.label};
  for (const Seeds seeds : chosen) {
    Curve curve{seeds[0].optimizer + (diverged_count(seeds) > 0 ? " (diverged)" : "")};
    const auto epochs =
        over_seeds(seeds,
                   [](const Trial& trial) { return static_cast<double>(trial.history.size()); })
            .min()
            .item<Index>();
    for (Index epoch = 0; epoch < epochs; ++epoch) {
      curve.x.push_back(static_cast<double>(epoch + 1));
      curve.y.push_back(
          over_seeds(seeds, [&](const Trial& trial) { return measure.of(trial.history[epoch]); })
              .mean()
              .item());
    }
    chart.curves.push_back(curve);
  }
  return chart;
}

}  // namespace

std::string results_csv(const Setup& setup, const std::vector<Trial>& trials) {
  std::vector<std::string> cells{"optimizer", "lr", "seed", "status"};
  for (const Measure& measure : measures) {
    cells.emplace_back(measure.column);
  }
  if (setup.schema.is_regression()) {
    cells.insert(cells.end(), {"validation_rmse", "test_rmse", "test_r2"});
  }
  cells.insert(cells.end(), {"seconds", "options"});
  std::string text = csv_line(cells);
  for (const Trial& trial : trials) {
    cells = {text_cell(trial.optimizer), number_cell(trial.lr), to_text(trial.seed),
             trial.diverged ? "diverged" : "ok"};
    for (const Measure& measure : measures) {
      cells.push_back(number_cell(final_value(trial, measure)));
    }
    if (setup.schema.is_regression()) {
      for (const Estimate& score : {trial.validation.rmse, trial.test.rmse, trial.test.r2}) {
        cells.push_back(number_cell(score.value));
      }
    }
    cells.insert(cells.end(), {fixed_text(seconds_of(trial), 3), text_cell(trial.options)});
    text += csv_line(cells);
  }
  return text;
}

std::string summary_text(const Comparison& comparison, const Setup& setup,
                         const std::vector<Trial>& trials) {
  const std::vector<Seeds> chosen = chosen_rates(trials, comparison.seeds, criterion_of(setup));
  std::string options;
  for (const Seeds seeds : chosen) {
    options += seeds[0].options + '\n';
  }
  return concat_text(options, "\n", table_text(summary_rows(chosen, criterion_of(setup), " +- ")),
                     "\n", baseline_sentence(trials), caveat(comparison), "\n");
}

Report comparison_report(const Comparison& comparison, const Setup& setup,
                         const std::vector<Trial>& trials) {
  const std::vector<Seeds> chosen = chosen_rates(trials, comparison.seeds, criterion_of(setup));
  Report report("Optimizers on " + setup.data_name);
  report.add_paragraph(caveat(comparison));
  report.add_charts({mean_curves(chosen, train_loss, "Training loss"),
                     setup.schema.is_regression()
                         ? mean_curves(chosen, test_loss, "Test loss")
                         : mean_curves(chosen, test_accuracy, "Test accuracy")});
  report.add_table("After the last epoch", summary_rows(chosen, criterion_of(setup), " ±\u00a0"));
  report.add_paragraph(baseline_sentence(trials));
  Rows settings = setup.facts();
  settings.push_back({"seeds", concat_text(comparison.seeds, ", from ", comparison.recipe.seed)});
  report.add_facts("Settings", settings);
  report.add_facts("Resolved options", resolved_options(chosen));
  return report;
}

}  // namespace gradus::lab
