#include "gradus/lab/training_run.hpp"

#include <chrono>

#include "gradus/io/atomic_file.hpp"
#include "gradus/nn/language.hpp"
#include "gradus/optim/registry.hpp"
#include "gradus/runtime/parallel.hpp"
#include "lab/csv_text.hpp"
#include "lab/facts.hpp"
#include "lab/measures.hpp"
#include "lab/model_file.hpp"
#include "lab/output_folder.hpp"
#include "lab/prediction_views.hpp"
#include "lab/teaching/instruments.hpp"
#include "lab/training_plan.hpp"

namespace gradus::lab {
namespace {

using Clock = std::chrono::steady_clock;
using gradus::to_text;

constexpr auto metrics_interval = std::chrono::seconds(1);

void claim(const OutputFolder& folder, bool resume) {
  if (!resume) {
    return folder.claim({}, "add --resume to go on with that run, or choose another --out");
  }
  // The curvature is the only thing that a run writes before its first checkpoint.
  std::vector<std::string> own{file_name::curvature, file_name::spectrum};
  if (folder.holds(file_name::checkpoint)) {
    own.insert(own.end(),
               {file_name::checkpoint, file_name::model, file_name::metrics, file_name::report,
                file_name::watch, file_name::inspector, file_name::histograms});
  }
  folder.claim(own, "it has no checkpoint of that run to resume from, so choose another --out");
}

void write_metrics(const OutputFolder& folder, const std::vector<EpochReport>& history,
                   bool validated) {
  std::vector<Measure> columns{
      train_loss,
      test_loss,
      test_accuracy,
      {"seconds", "", [](const EpochReport& r) { return std::round(r.seconds * 1e6) / 1e6; }},
      {"lr", "", [](const EpochReport& r) { return r.lr; }}};
  if (validated) {
    columns.insert(columns.end(), {validation_loss, validation_accuracy});
  }
  std::vector<std::string> cells{"epoch"};
  for (const Measure& column : columns) {
    cells.emplace_back(column.column);
  }
  std::string text = csv_line(cells);
  for (const EpochReport& report : history) {
    cells = {to_text(report.epoch)};
    for (const Measure& column : columns) {
      cells.push_back(number_cell(column.of(report)));
    }
    text += csv_line(cells);
  }
  write_file_atomically(folder.file(file_name::metrics), text);
}

std::vector<Chart> learning_curves(const Setup& setup, const FitResult& result) {
  Chart losses{
      "Loss",
      "epoch",
      setup.schema.is_regression() ? "squared error, standardised" : "loss",
      {train_loss.curve("train", result.history), test_loss.curve("test", result.history)}};
  Chart accuracies{"Accuracy", "epoch", "accuracy", {test_accuracy.curve("test", result.history)}};
  if (setup.fit.validation) {
    losses.curves.push_back(validation_loss.curve("validation", result.history));
    accuracies.curves.push_back(validation_accuracy.curve("validation", result.history));
  }
  return setup.schema.is_regression() ? std::vector{losses} : std::vector{losses, accuracies};
}

}  // namespace

std::string to_text(const EpochReport& report) {
  std::vector<std::string> parts;
  for (const Measure& measure : measures) {
    if (!std::isnan(measure.of(report))) {
      parts.push_back(concat_text(measure.label, " ", score_text(measure.of(report))));
    }
  }
  return concat_text("epoch ", report.epoch, ": ", join_text(parts));
}

Rows scores_of(const TrainingOutcome& outcome) {
  Rows rows{{"Test", assessment_text(outcome.test)}};
  if (outcome.validation) {
    rows.push_back({"Validation", assessment_text(*outcome.validation)});
  }
  if (!outcome.test.classes.empty()) {
    rows.push_back({"Test by class", class_scores_text(outcome.test)});
  }
  if (!outcome.caution.empty()) {
    rows.push_back({"Caution", outcome.caution});
  }
  return rows;
}

void TrainingRun::check() const {
  recipe.check(optimizer);
  instruments.check();
  throw_unless(!resume || !out.empty(), "--resume needs the run's folder, as --out");
  throw_unless(recipe.validation != 0.0 || (recipe.epochs && !patience),
               "stopping early needs validation rows; give a --validation above 0, or --epochs and "
               "no --patience");
}

TrainingOutcome run_training(const Task& task, const TrainingRun& run, Observer& observer) {
  run.check();
  TrainingPlan plan = plan_training(task, run);
  Setup& setup = plan.setup;
  Rows facts = setup.facts();
  nn::Sequential model = setup.make_model(run.recipe.seed);
  const auto optimizer = optim::make(plan.optimizer, model, setup.length(), suggestions_for(setup));
  if (run.replicas != nullptr && !run.replicas->is_first()) {
    setup.fit.on_step = [&](const StepReport& /*step*/) { return !observer.wants_to_stop(); };
    return {.fit = fit(model, *optimizer, setup.train, setup.fit)};
  }
  Instruments instruments(run.instruments, model, *optimizer, setup);
  const OutputFolder folder(run.out, task.name);
  claim(folder, run.resume);
  facts.insert(facts.end(), {{"optimizer", optimizer->describe()},
                             {"seed", to_text(run.recipe.seed)},
                             {"threads", concat_text(get_num_threads(), ", with ", active_isa())},
                             {"folder", folder.path()}});
  if (run.replicas != nullptr && run.replicas->count() > 1) {
    facts.push_back({"ranks", concat_text(run.replicas->count(), ", which share each batch")});
  }
  announce(facts, observer);
  if (folder.holds(file_name::checkpoint)) {
    observer.note("resuming from " + folder.file(file_name::checkpoint));
  }
  instruments.start(folder, folder.holds(file_name::checkpoint), observer);

  const bool validated = setup.fit.validation.has_value();
  const bool stops_early = setup.fit.patience > 0 && setup.fit.patience < setup.fit.epochs;
  std::vector<EpochReport> history;  // so far, for a run that fails
  std::size_t epochs_written = 0;
  Clock::time_point written_at;
  setup.fit.checkpoint = folder.file(file_name::checkpoint);
  setup.fit.before_saving = [&] { folder.check_in_place(); };
  setup.fit.on_step = [&](const StepReport& step) {
    // A step after the epoch's end, so that no kill can leave metrics without a checkpoint.
    if (history.size() > epochs_written && Clock::now() - written_at > metrics_interval) {
      write_metrics(folder, history, validated);
      epochs_written = history.size();
      written_at = Clock::now();
    }
    observer.progress(step.step, step.total_steps,
                      concat_text("epoch ", step.epoch, stops_early ? " of up to " : " of ",
                                  setup.fit.epochs, ", loss ", score_text(step.loss)));
    return !observer.wants_to_stop();
  };
  setup.fit.on_epoch = [&](const std::vector<EpochReport>& reports) {
    history.insert(history.end(), reports.begin() + std::ssize(history), reports.end());
    observer.note(lab::to_text(history.back()));
    instruments.end_epoch(history.back().epoch, folder, observer);
    return true;
  };

  FitResult result;
  try {
    result = fit(model, *optimizer, setup.train, setup.fit);
  } catch (const Diverged&) {
    if (!history.empty()) {
      write_metrics(folder, history, validated);
    }
    instruments.write(folder);
    throw;
  }
  write_metrics(folder, result.history, validated);
  const std::string readings = instruments.write(folder);
  if (result.end == FitEnd::callback) {
    throw Stopped(
        concat_text("stopped, with a checkpoint; to go on, repeat the command with --out ",
                    folder.path(), " --resume"));
  }
  if (result.kept.step > 0) {
    setup.seen.add(setup.train);
  }
  write_model_file(folder.file(file_name::model),
                   {model.state_dict(), join_text(nn::layer_words(setup.recipe.model), " "),
                    setup.schema, setup.train.normalization(), setup.seen});
  TrainingOutcome outcome{folder.path(), result, readings, setup.assess(model, setup.test())};
  outcome.caution = setup.caution;
  if (setup.fit.validation) {
    outcome.validation = setup.assess(model, *setup.fit.validation);
  }

  Report report("Training on " + task.name);
  report.add_paragraph(
      concat_text("The weights kept are those of ", lab::to_text(result.kept), "."));
  report.add_facts("Scores", scores_of(outcome));
  report.add_charts(learning_curves(setup, result));
  add_prediction_views(report, setup, model, outcome.test);
  instruments.add_to(report);
  report.add_facts("Settings", facts);
  report.write(folder.file(file_name::report));
  return outcome;
}

}  // namespace gradus::lab
