#include "gradus/lab/comparison.hpp"

#include <algorithm>
#include <mutex>

#include "gradus/io/atomic_file.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/optim/registry.hpp"
#include "gradus/runtime/parallel.hpp"
#include "lab/comparison_results.hpp"
#include "lab/measures.hpp"
#include "lab/output_folder.hpp"

namespace gradus::lab {
namespace {

constexpr Index default_epochs = 5;
constexpr Index default_steps = 100;
constexpr double validation_share = 0.1;
constexpr Index trial_cost = Index{1} << 40;  // any trial is worth a thread
constexpr auto results_name = "results.csv";
constexpr auto report_name = "report.html";

// The optimizer's text at each rate to try. A rate that the user wrote beats the grid.
std::vector<std::string> at_each_rate(const std::string& optimizer,
                                      const std::vector<double>& grid) {
  const Spec spec = Spec::parse(optimizer);
  if (optim::gives_rate(optimizer) || grid.empty()) {
    return {optimizer};
  }
  std::vector<std::string> texts;
  texts.reserve(grid.size());
  for (const double lr : grid) {
    texts.push_back(concat_text(optimizer, spec.arguments.empty() ? ":" : ",", "lr=", lr));
  }
  return texts;
}

std::vector<Trial> plan(const Comparison& comparison, const Setup& setup) {
  std::vector<Trial> trials;
  for (const std::string& name : comparison.optimizers) {
    for (const std::string& text : at_each_rate(name, comparison.lr_grid)) {
      const auto optimizer = optim::make(text, {zeros({1})}, setup.length());
      for (Index seed = 0; seed < comparison.seeds; ++seed) {
        trials.push_back(
            {name, optimizer->describe(), optimizer->lr(), comparison.recipe.seed + seed});
      }
    }
  }
  return trials;
}

// Trains the trials, and keeps the observer informed.
class Sweep {
 public:
  Sweep(const Setup& setup, std::vector<Trial>& trials, Observer& observer)
      : setup_(setup),
        trials_(trials),
        observer_(observer),
        trial_steps_(setup.length().epochs * setup.length().steps_per_epoch) {}

  // Whole trials keep the cores busier than one trial's kernels can. The last few share them.
  void run() {
    const Index side_by_side = std::ssize(trials_) / get_num_threads() * get_num_threads();
    parallel_for(side_by_side, trial_cost, [&](Index i) { train(trials_[i]); });
    std::for_each(trials_.begin() + side_by_side, trials_.end(),
                  [&](Trial& trial) { train(trial); });
  }

 private:
  void train(Trial& trial) {
    nn::Sequential model = setup_.make_model(trial.seed);
    const auto optimizer = optim::make(trial.options, model.parameters());
    FitOptions options = setup_.fit;
    options.seed = trial.seed;
    options.on_step = [&](const StepReport& /*step*/) { return advance(1); };
    options.on_epoch = [&](const std::vector<EpochReport>& history) {
      trial.history.push_back(history.back());
      return true;
    };
    std::string outcome;
    try {
      if (fit(model, *optimizer, setup_.train, options).end == FitEnd::callback) {
        throw Stopped("stopped before the comparison was complete");
      }
      trial.test = setup_.assess(model, setup_.test());
      if (setup_.fit.validation) {
        trial.validation = setup_.assess(model, *setup_.fit.validation);
      }
      outcome = setup_.schema.is_regression()
                    ? "test RMSE " + score_text(trial.test.rmse.value)
                    : "test accuracy " + score_text(trial.test.accuracy.value);
    } catch (const Diverged& error) {
      trial.diverged = true;
      outcome = error.what();
      advance(trial_steps_ - optimizer->steps_taken());
    }
    const std::lock_guard lock(mutex_);
    ++finished_;
    observer_.note(
        concat_text(trial.optimizer, " (lr ", trial.lr, ", seed ", trial.seed, "): ", outcome));
  }

  bool advance(Index steps) {
    const std::lock_guard lock(mutex_);
    steps_done_ += steps;
    observer_.progress(steps_done_, trial_steps_ * std::ssize(trials_),
                       concat_text(finished_, " of ", trials_.size(), " runs done"));
    return !observer_.wants_to_stop();
  }

  const Setup& setup_;
  std::vector<Trial>& trials_;
  Observer& observer_;
  Index trial_steps_;
  std::mutex mutex_;
  Index steps_done_ = 0;
  Index finished_ = 0;
};

}  // namespace

void Comparison::check() const {
  throw_unless(!optimizers.empty() && seeds > 0,
               "compare: it needs at least one optimizer and one seed");
  throw_unless(lr_grid.empty() || recipe.validation != 0.0,
               "compare: choosing a rate needs validation rows; give a --validation above 0");
  for (const std::string& name : optimizers) {
    throw_unless(std::count(optimizers.begin(), optimizers.end(), name) == 1, "compare: '", name,
                 "' is listed twice");
    recipe.check(name);
  }
}

ComparisonOutcome run_comparison(const Task& task, const Comparison& comparison,
                                 Observer& observer) {
  comparison.check();
  Recipe recipe = comparison.recipe;
  recipe.model = recipe.model.empty() && recipe.init.empty() ? "mlp" : recipe.model;
  Setup setup(task, recipe, default_epochs, validation_share);
  setup.fit.epochs = recipe.epochs.value_or(setup.epochs_covering(default_epochs, default_steps));
  std::vector<Trial> trials = plan(comparison, setup);
  const OutputFolder folder(comparison.out, "compare-" + task.name);
  folder.refuse_to_overwrite({results_name, report_name, "checkpoint.safetensors"},
                             "choose another --out");
  for (const auto& fact : setup.facts()) {
    observer.note(fact[0] + ": " + fact[1]);
  }

  Sweep(setup, trials, observer).run();
  write_file_atomically(folder.file(results_name), results_csv(setup, trials));
  comparison_report(comparison, setup, trials).write(folder.file(report_name));
  return {folder.path(), trials, summary_text(comparison, setup, trials)};
}

}  // namespace gradus::lab
