#include <iostream>

#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "cli/inputs.hpp"
#include "gradus/lab/comparison.hpp"
#include "gradus/lab/predictor.hpp"
#include "gradus/lab/training_run.hpp"
#include "lab/format_1.hpp"

namespace gradus::cli {
namespace {

void add_recipe(CLI::App& command, lab::Recipe& recipe, std::string& out) {
  command.add_option("--model", recipe.model, "A preset, or layers separated by spaces");
  command.add_option("--out", out, "The folder to write to (default: a fresh one under runs/)");
  add_number<Index>(command, "--epochs", recipe.epochs, counts, "Passes over the training rows");
  add_number<Index>(command, "--batch-size", recipe.batch_size, counts,
                    "Samples a step (default 128)");
  command.add_option("--schedule", recipe.schedule,
                     "How the rate changes (default: mostly constant)");
  add_choice(command, "--inputs", recipe.coding, {{"plain", Coding::plain}, {"fine", Coding::fine}},
             "Whether a table's numbers also get bins (default: fine for the model tabular)");
  add_number<Index>(command, "--seed", recipe.seed, counts_from_zero,
                    "Of the weights, the order and dropout (default 0)");
  command.add_option("--init", recipe.init, "A safetensors file of weights to start from");
  command.add_flag_callback(
      "--no-shuffle", [&] { recipe.shuffle = false; }, "Take the rows in order");
  add_number<double>(command, "--validation", recipe.validation, range::below_one,
                     "The share of the training rows to hold out");
  command.add_flag("--normalize", recipe.normalize, "Scale each channel to mean 0 and deviation 1");
  add_number<Index>(command, "--crop", recipe.augmentation.crop_padding, {.high = 1e4},
                    "Shift images by up to N pixels at random");
  command.add_flag("--flip", recipe.augmentation.flip, "Mirror images at random");
  add_number<double>(command, "--label-smoothing", recipe.label_smoothing, range::zero_to_one,
                     "Of the training loss");
  add_number<Index>(command, "--micro-batches", recipe.micro_batches, counts,
                    "Run each batch in N parts, to save memory");
  add_number<double>(command, "--clip-norm", recipe.clip_norm, range::positive,
                     "The gradient's largest norm");
  add_number<double>(command, "--clip-value", recipe.clip_value, range::positive,
                     "The largest size of a gradient's element");
}

void add_instruments(CLI::App& command, lab::InstrumentOptions& instruments) {
  CLI::Option* watch = command.add_option(
      "--watch", instruments.watch, "Explain the steps of one weight, such as '1.weight[3,5]'");
  add_numbers(command, "--watch-steps", instruments.watch_steps, counts,
              "Which steps (default: the first three and the last)")
      ->needs(watch);
  CLI::Option* inspect = command.add_flag(
      "--inspect", instruments.inspect, "Record each layer's gradients, steps and optimizer state");
  add_number<Index>(command, "--inspect-every", instruments.inspect_every, counts,
                    "Steps between records (default: 32, and more as the run grows)")
      ->needs(inspect);
  CLI::Option* curvature = command.add_flag("--curvature", instruments.curvature,
                                            "Measure the Hessian's spectrum after each epoch");
  const auto add_count = [&](const char* name, Index& field, Index most, const char* help) {
    add_number<Index>(command, name, field,
                      {.low = 1, .high = static_cast<double>(most), .excludes_high = false},
                      concat_text(help, " (default ", field, ")"))
        ->needs(curvature);
  };
  auto& [rows, every, lanczos] = instruments.curvature_options;
  add_count("--curvature-rows", rows, 1'000'000, "Training rows to measure it on");
  add_count("--curvature-steps", lanczos.steps, lab::LanczosOptions::most_steps, "Lanczos steps");
  add_count("--curvature-probes", lanczos.probes, lab::LanczosOptions::most_probes,
            "Starting vectors");
  add_count("--curvature-every", every, 1'000'000, "Epochs between measurements");
}

struct Train {
  explicit Train(CLI::App& command) : inputs(command) {
    add_task_options(command, inputs.options);
    add_recipe(command, run.recipe, run.out);
    command.add_option("--optimizer", run.optimizer,
                       "Such as lpsgdm:lr=3e-3,p_max=6 (default adam)");
    add_number<Index>(command, "--patience", run.patience, counts,
                      "Stop after N epochs with no better validation loss");
    add_number<Index>(command, "--max-steps", run.max_steps, counts_from_zero,
                      "End the run at this step");
    command.add_flag("--resume", run.resume, "Go on from the checkpoint in --out, if there is one");
    add_instruments(command, run.instruments);
  }

  void execute() {
    lab::Ranks ranks;
    run.replicas = &ranks;
    as_wrong_call([&] { run.check(); });
    const Task task = inputs.load(lab::recipe_of(run));
    Console console;
    const lab::TrainingOutcome outcome = lab::run_training(task, run, console);
    if (!ranks.is_first()) {
      return;
    }
    console.clear_bar();
    std::cout << outcome.instruments << "Kept " << lab::to_text(outcome.fit.kept) << '\n';
    for (const auto& score : lab::scores_of(outcome)) {
      std::cout << score[0] << ": " << score[1] << '\n';
    }
    std::cout << "Weights: " << outcome.folder << "/model.safetensors\nReport: " << outcome.folder
              << "/report.html\n";
  }

  Inputs inputs;
  lab::TrainingRun run;
};

struct Predict {
  explicit Predict(CLI::App& command) : inputs(command) {
    command.add_option("--weights", weights, "A model.safetensors from 'gradus train'")->required();
  }

  void execute() const {
    inputs.set_up_machine();
    lab::Predictor predictor(weights);
    for (const std::string& note :
         predictor.write_csv(inputs.data, inputs.options.table, std::cout)) {
      std::cerr << note << '\n';
    }
  }

  Inputs inputs;
  std::string weights;
};

struct Compare {
  explicit Compare(CLI::App& command) : inputs(command) {
    add_task_options(command, inputs.options);
    add_recipe(command, comparison.recipe, comparison.out);
    command.add_option("--optimizers", comparison.optimizers,
                       "Default: " + join_text(comparison.optimizers, " "));
    add_number<Index>(command, "--seeds", comparison.seeds,
                      {.low = 1, .high = 1000, .excludes_high = false}, "Runs of each (default 1)");
    add_numbers(command, "--lr-grid", lr_grid, range::positive,
                "Rates to try; validation picks the best");
    command.add_option("--grid", grids, "Values to try of any option, such as p_max=2,6,10")
        ->type_name("NAME=X,Y,...");
    command.add_flag("--resume", comparison.resume,
                     "Add optimizers, values or seeds to the finished comparison in --out");
  }

  void read_grids() {
    if (!lr_grid.empty()) {
      comparison.grids["lr"] = lr_grid;
    }
    for (const std::string& grid : grids) {
      const std::vector<std::string> sides = split_text(grid, '=');
      throw_unless(sides.size() == 2,
                   "--grid takes an option and its values, as in p_max=2,6,10, but it is '", grid,
                   "'");
      for (const std::string& value : split_text(sides[1], ',')) {
        comparison.grids[sides[0]].push_back(
            checked_number<double>("each value of --grid " + sides[0], value, any_number));
      }
    }
  }

  void execute() {
    lab::Ranks ranks;
    comparison.ranks = &ranks;
    as_wrong_call([&] {
      read_grids();
      comparison.check();
    });
    const Task task = inputs.load(lab::recipe_of(comparison));
    Console console;
    const lab::ComparisonOutcome outcome = lab::run_comparison(task, comparison, console);
    if (ranks.is_first()) {
      console.note("");
      std::cout << outcome.summary << "\nReport: " << outcome.folder << "/report.html\n";
    }
  }

  Inputs inputs;
  std::vector<double> lr_grid;
  std::vector<std::string> grids;
  lab::Comparison comparison;
};

}  // namespace

void add_training_commands(CLI::App& app) {
  add_command<Train>(app, "train",
                     "Train a model. Without --epochs, until the validation loss stops falling");
  add_command<Predict>(app, "predict", "Print a trained model's predictions for a table or images");
  add_command<Compare>(app, "compare",
                       "Train with several optimizers, from the same weights and batches");
}

}  // namespace gradus::cli
