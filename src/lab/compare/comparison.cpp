#include "gradus/lab/comparison.hpp"

#include <algorithm>
#include <chrono>

#include "gradus/io/atomic_file.hpp"
#include "gradus/nn/language.hpp"
#include "lab/compare/ledger.hpp"
#include "lab/compare/plan.hpp"
#include "lab/compare/results.hpp"
#include "lab/compare/summary.hpp"
#include "lab/compare/sweep.hpp"
#include "lab/facts.hpp"
#include "lab/format_1.hpp"
#include "lab/output_folder.hpp"
#include "lab/training_plan.hpp"
#include "train/settings.hpp"

namespace gradus::lab {
namespace {

using Clock = std::chrono::steady_clock;
using gradus::to_text;

constexpr Index default_epochs = 5;
constexpr Index default_steps = 100;
constexpr double validation_share = 0.1;
constexpr auto results_interval = std::chrono::seconds(1);

Setup set_up(const Task& task, const Comparison& comparison) {
  Recipe recipe = recipe_of(comparison);
  recipe.model = recipe.model.empty() && recipe.init.empty() ? "mlp" : recipe.model;
  Setup setup(task, recipe, default_epochs, validation_share, !comparison.grids.empty());
  setup.fit.epochs = recipe.epochs.value_or(setup.epochs_covering(default_epochs, default_steps));
  return setup;
}

// All that a run's result depends on, apart from its optimizer and its seed.
Metadata common_settings(const Setup& setup) {
  Metadata settings = run_settings(setup.fit, setup.train);
  settings.erase("seed");
  settings.merge(Metadata{{"model", join_text(nn::layer_words(setup.recipe.model), " ")},
                          {"epochs", to_text(setup.fit.epochs)},
                          {"schedule", setup.fit.schedule}});
  return settings;
}

void require_same_plan(Ranks& ranks, Metadata settings, const std::vector<Trial>& trials) {
  settings["runs"] = concat_text(trials.size(), " from seed ", trials[0].seed, " of");
  for (const Trial& trial : trials) {
    settings["runs"] += trial.seed == trials[0].seed ? " " + trial.options : "";
  }
  ranks.require_same(settings);
}

// The report is written last, so a folder without one holds an unfinished comparison.
void claim(const OutputFolder& folder, const Ledger& ledger, bool resume) {
  std::vector<std::string> own{file_name::finished_runs};
  const bool goes_on = !ledger.is_empty() && (resume || !folder.holds(file_name::report));
  if (goes_on) {
    own.insert(own.end(), {file_name::results, file_name::report});
  }
  folder.claim(own, goes_on || ledger.is_empty()
                        ? "choose another --out"
                        : "add --resume to widen it, or choose another --out");
}

}  // namespace

void Comparison::check() const {
  throw_unless(!optimizers.empty() && seeds > 0,
               "compare: it needs at least one optimizer and one seed");
  throw_unless(grids.empty() || recipe.validation != 0.0,
               "compare: choosing from a grid needs validation rows; give a --validation above 0");
  throw_unless(!resume || !out.empty(), "--resume needs the comparison's folder, as --out");
  for (const std::string& name : optimizers) {
    throw_unless(std::count(optimizers.begin(), optimizers.end(), name) == 1, "compare: '", name,
                 "' is listed twice");
  }
  recipe.check(plan_trials(*this, {1, 1})[0].options);
}

ComparisonOutcome run_comparison(const Task& task, const Comparison& comparison,
                                 Observer& observer) {
  comparison.check();
  const Setup setup = set_up(task, comparison);
  const Metadata settings = common_settings(setup);
  std::vector<Trial> trials = plan_trials(comparison, setup.length(), suggestions_for(setup));
  if (comparison.ranks != nullptr) {
    require_same_plan(*comparison.ranks, settings, trials);
    if (!comparison.ranks->is_first()) {
      run_sweep(setup, trials, comparison.ranks, observer, {});
      return {};
    }
  }

  const OutputFolder folder(comparison.out, "compare-" + task.name);
  Ledger ledger(folder.file(file_name::finished_runs), settings);
  claim(folder, ledger, comparison.resume);
  const Index recalled = ledger.recall(trials);
  announce(setup.facts(), observer);
  observer.note(
      concat_text("runs: ", trials.size(), ", in ", folder.path(),
                  recalled > 0 ? concat_text(", where ", recalled, " have finished") : ""));

  Clock::time_point written_at;
  const auto write_results = [&] {
    write_file_atomically(folder.file(file_name::results), results_csv(comparison, setup, trials));
    written_at = Clock::now();
  };
  bool unwritten = false;
  try {
    run_sweep(setup, trials, comparison.ranks, observer, [&](const Trial& trial) {
      folder.check_in_place();
      ledger.record(trial);
      unwritten = Clock::now() - written_at < results_interval;
      if (!unwritten) {
        write_results();
      }
    });
  } catch (const Stopped& stop) {
    if (unwritten) {
      write_results();
    }
    throw Stopped(
        concat_text(stop.what(), "; to go on, repeat the command with --out ", folder.path()));
  }
  write_results();
  const Standings standings(comparison, setup.schema, trials);
  comparison_report(setup, standings).write(folder.file(file_name::report));
  return {folder.path(), trials, summary_text(setup, standings)};
}

}  // namespace gradus::lab
