#include "lab/compare/summary.hpp"

#include "lab/compare/findings.hpp"
#include "lab/compare/plan.hpp"
#include "lab/measures.hpp"
#include "lab/training_plan.hpp"

namespace gradus::lab {
namespace {

// The mean over the seeds, in a band of one standard deviation if there are several.
void add_point(Curve& curve, double x, const Tensor& values) {
  const double mean = values.mean().item();
  curve.x.push_back(x);
  curve.y.push_back(mean);
  if (values.numel() > 1) {
    curve.low.push_back(mean - values.std().item());
    curve.high.push_back(mean + values.std().item());
  }
}

// For as long as all the seeds ran.
Chart learning_curves(const Standings& standings, const Measure& measure, const char* title) {
  Chart chart{title, "epoch", measure.label};
  for (const Entrant& entrant : standings.entrants) {
    const Candidate& chosen = entrant.chosen;
    Curve curve{chosen.name() + (chosen.diverged_count() > 0 ? " (diverged)" : "")};
    const Tensor lengths = chosen.over_seeds(
        [](const TrialResult& result) { return static_cast<double>(result.history.size()); });
    for (Index epoch = 0; epoch < lengths.min().item<Index>(); ++epoch) {
      add_point(curve, static_cast<double>(epoch + 1),
                chosen.over_seeds(
                    [&](const TrialResult& result) { return measure.of(result.history[epoch]); }));
    }
    chart.curves.push_back(curve);
  }
  return chart;
}

Chart sensitivity_curves(const Standings& standings, const std::string& option,
                         const std::string& score) {
  const std::vector<double> grid = grid_of(standings.comparison, option);
  Chart chart{.title = "Sensitivity to " + option,
              .x_label = option,
              .y_label = "validation " + score,
              .log_x = grid.front() > 0 && grid.back() >= 10 * grid.front()};
  for (const Entrant& entrant : standings.entrants) {
    Curve curve{entrant.chosen.name()};
    for (const double value : grid) {
      if (const auto best = standings.best_at(entrant, option, value)) {
        add_point(curve, value, best->validation_scores());
      }
    }
    if (!curve.x.empty()) {
      chart.curves.push_back(curve);
    }
  }
  return chart;
}

std::vector<Chart> charts(const Setup& setup, const Standings& standings) {
  std::vector<Chart> all{learning_curves(standings, train_loss, "Training loss"),
                         setup.schema.is_regression()
                             ? learning_curves(standings, test_loss, "Test loss")
                             : learning_curves(standings, test_accuracy, "Test accuracy")};
  for (const auto& [option, grid] : standings.comparison.grids) {
    all.push_back(sensitivity_curves(standings, option, score_name(setup.schema)));
  }
  std::erase_if(all, [](const Chart& chart) { return chart.curves.empty(); });
  return all;
}

// Empty if every optimizer had the same batches.
std::string full_batch_remark(const Setup& setup, const Standings& standings) {
  std::vector<std::string> names;
  for (const Entrant& entrant : standings.entrants) {
    const Trial& trial = entrant.chosen.runs[0];
    if (fit_options_for(setup, trial.traits).batch_size != setup.fit.batch_size) {
      names.push_back(trial.optimizer);
    }
  }
  return names.empty() ? ""
                       : concat_text("Noise misleads ", join_text(names),
                                     ", so there a step took all rows, and an epoch was one step. "
                                     "Give --batch-size for equal batches.");
}

}  // namespace

std::string summary_text(const Setup& setup, const Standings& standings) {
  std::string text;
  for (const Entrant& entrant : standings.entrants) {
    text += entrant.chosen.runs[0].options + '\n';
  }
  if (const std::string remark = full_batch_remark(setup, standings); !remark.empty()) {
    text += remark + '\n';
  }
  for (const Finding& finding : findings(setup, standings, " +- ")) {
    text += concat_text("\n", finding.heading, ":\n", table_text(finding.table));
    for (const std::string& remark : finding.remarks) {
      text += remark + '\n';
    }
  }
  return text;
}

Report comparison_report(const Setup& setup, const Standings& standings) {
  Report report("Optimizers on " + setup.data_name);
  report.add_charts(charts(setup, standings));
  if (const std::string remark = full_batch_remark(setup, standings); !remark.empty()) {
    report.add_paragraph(remark);
  }
  for (const Finding& finding : findings(setup, standings, " ±\u00a0")) {
    report.add_table(finding.heading, finding.table);
    if (!finding.remarks.empty()) {
      report.add_paragraph(join_text(finding.remarks, " "));
    }
  }
  Rows settings = setup.facts();
  settings.push_back(
      {"seeds", concat_text(standings.comparison.seeds, ", from ", setup.recipe.seed)});
  report.add_facts("Settings", settings);
  Rows options;
  for (const Entrant& entrant : standings.entrants) {
    options.push_back({entrant.chosen.name(), entrant.chosen.runs[0].options});
  }
  report.add_facts("Resolved options", options);
  return report;
}

}  // namespace gradus::lab
