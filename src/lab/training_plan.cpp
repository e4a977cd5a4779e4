#include "lab/training_plan.hpp"

#include "gradus/nn/language.hpp"
#include "lab/format_1.hpp"
#include "optim/schedules.hpp"

namespace gradus::lab {
namespace {

namespace schedules = optim::schedules;

constexpr double validation_share = 0.1;

// A few validation rows may all be easy, and then their loss falls for ever.
constexpr Index most_epochs = 500;

// The mean variance of the classes' indicators, as a share of that of two even classes.
double pull_of_targets(const Setup& setup) {
  if (setup.schema.is_regression()) {
    return 1;
  }
  std::vector<double> shares(setup.schema.outputs());
  for (const Index label : setup.train.targets().to_vector<Index>()) {
    shares.at(label) += 1 / static_cast<double>(setup.train.size());
  }
  double variances = 0;
  for (const double share : shares) {
    variances += share * (1 - share);
  }
  return std::max(4 * variances / static_cast<double>(shares.size()), 0.0);
}

// The decay stands for a fixed belief that weights are small, which more rows outweigh. A rare
// class, or one of many, pulls on the weights only weakly, and the full decay would erase it.
std::string table_optimizer(const Setup& setup) {
  const double decay = std::min(0.02, 10 / static_cast<double>(setup.train.size()));
  return "adam:lr=0.002,weight_decay=" + rounded_text(decay * pull_of_targets(setup), 2);
}

void stop_early(Setup& setup) {
  setup.fit.epochs = std::min(setup.epochs_covering(100, 5000), most_epochs);
  setup.fit.patience = setup.epochs_covering(3, 200);
}

// A loss that has stopped falling at one rate may fall again at a lower one, so a run must not
// end before its schedule has had its turn.
void wait_for_schedule(Setup& setup) {
  FitOptions& fit = setup.fit;
  const Spec spec = Spec::parse(fit.schedule);
  double wait = 0;
  schedules::for_each([&]<class Named>(Named schedule) {
    if (spec.name != Named::name) {
      return;
    }
    OptionTable(spec.name, schedule).assign(spec);
    if constexpr (schedules::NeedsTotal<Named>) {  // very many rows need fewer passes
      fit.patience = fit.epochs = std::min(
          {setup.epochs_covering(30, 1000), setup.epochs_covering(5, 30'000), most_epochs});
    } else {
      wait = std::ceil(schedule.warmup);
    }
    if constexpr (std::derived_from<Named, schedules::Plateau>) {
      wait += 2 * static_cast<double>(schedule.patience + 1);
    } else if constexpr (std::derived_from<Named, schedules::Staircase>) {
      wait += std::ceil(schedule.every);
    }
  });
  fit.patience += static_cast<Index>(std::min(wait, static_cast<double>(fit.epochs)));
}

}  // namespace

optim::Suggestions suggestions_for(const Setup& setup) {
  return {{"strong_wolfe", setup.recipe.coding != Coding::format_1}};
}

// Such a rule compares one gradient with the next, so each must be of the same function.
FitOptions fit_options_for(const Setup& setup, const optim::Traits& traits) {
  constexpr Index rows_at_a_time = 1024;
  FitOptions fit = setup.fit;
  if (traits.wants_full_batch && !setup.recipe.batch_size &&
      setup.recipe.coding != Coding::format_1) {
    fit.batch_size = setup.train.size();
    fit.micro_batches = std::max(fit.micro_batches, pieces_in(fit.batch_size, rows_at_a_time));
  }
  return fit;
}

TrainingPlan plan_training(const Task& task, const TrainingRun& run) {
  Recipe recipe = recipe_of(run);
  const bool has_old_defaults = recipe.coding == Coding::format_1;
  const optim::Traits traits = has_old_defaults || run.optimizer.empty()
                                   ? optim::Traits()
                                   : optim::make_sample(run.optimizer)->traits();
  if (traits.wants_full_batch && recipe.model.empty() && recipe.init.empty() &&
      can_code_anew(task)) {
    recipe.model = "mlp";  // dropout would give it another function at each evaluation
  }
  const bool keeps_best = run.patience || !recipe.epochs;
  const bool needs_validation = keeps_best && run.max_steps != 0;

  TrainingPlan plan{{task, recipe, 1, keeps_best ? validation_share : 0, needs_validation},
                    run.optimizer};
  Setup& setup = plan.setup;
  const bool is_tabular =
      !has_old_defaults && nn::layer_words(setup.recipe.model) == nn::layer_words("tabular");
  if (plan.optimizer.empty()) {
    plan.optimizer = is_tabular ? table_optimizer(setup) : "adam";
  }
  if (is_tabular && recipe.schedule.empty() && !recipe.epochs && !run.patience) {
    setup.fit.schedule = schedules::Cosine::name;
  }
  if (is_tabular && !recipe.batch_size) {  // a last batch of a few rows would be a jolt each epoch
    const Index rows = setup.train.size();
    setup.fit.batch_size = pieces_in(rows, pieces_in(rows, setup.fit.batch_size));
  }
  stop_early(setup);
  if (traits.wants_full_batch) {  // a step is an epoch, but with a closure it has many iterations
    setup.fit = fit_options_for(setup, traits);
    setup.fit.epochs = traits.needs_closure ? 100 : most_epochs;
    setup.fit.patience = traits.needs_closure ? 5 : 50;
  }
  if (!has_old_defaults) {
    wait_for_schedule(setup);
  }
  setup.fit.epochs = recipe.epochs.value_or(setup.fit.epochs);
  setup.fit.patience =
      keeps_best && setup.fit.validation ? run.patience.value_or(setup.fit.patience) : 0;
  setup.fit.max_steps = run.max_steps;
  setup.fit.resume = run.resume;
  setup.fit.replicas = run.replicas;
  return plan;
}

}  // namespace gradus::lab
