// Arguments in, text out. All commands are in this one file because CLI11 is slow to compile.
#include "gradus/lab/program.hpp"

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/console.hpp"
#include "cli/listing.hpp"
#include "gradus/lab/comparison.hpp"
#include "gradus/lab/explanation.hpp"
#include "gradus/lab/training_run.hpp"
#include "gradus/runtime/isa.hpp"
#include "gradus/runtime/options.hpp"
#include "gradus/runtime/parallel.hpp"

namespace gradus::cli {
namespace {

constexpr int failure_status = 1;
constexpr int wrong_call_status = 2;
constexpr int stopped_status = 130;

constexpr OptionRange counts{.low = 1, .high = 1e9, .excludes_high = false};
constexpr OptionRange counts_from_zero{.high = 0x1p53};
constexpr OptionRange any_number{.low = -std::numeric_limits<double>::infinity(),
                                 .excludes_low = true};

// Runs a check whose failure is the caller's mistake, and not the job's.
template <class Check>
void as_wrong_call(const Check& check) try {
  check();
} catch (const Error& error) {
  throw CLI::ValidationError(error.what());
}

template <class Number>
Number checked_number(const std::string& name, const std::string& text, OptionRange range) {
  const std::string requirement = concat_text(
      name, std::is_integral_v<Number> ? " must be a whole number in " : " must be a number in ",
      range);
  const double value = parse_number(text, requirement);
  throw_unless(range.contains(value) && static_cast<Number>(value) == value, requirement,
               ", but it is ", text);
  return static_cast<Number>(value);
}

// An option that is one number, stored in a `Number` or an optional one.
template <class Number, class Field>
CLI::Option* add_number(CLI::App& command, const std::string& name, Field& field, OptionRange range,
                        const std::string& help) {
  const auto store = [=, &field](const std::string& text) {
    as_wrong_call([&] { field = checked_number<Number>(name, text, range); });
  };
  return command.add_option_function<std::string>(name, store, help)
      ->type_name(std::is_integral_v<Number> ? "N" : "X");
}

CLI::Option* add_numbers(CLI::App& command, const std::string& name, std::vector<double>& field,
                         OptionRange range, const std::string& help) {
  const auto store = [=, &field](const std::string& list) {
    for (const std::string& text : split_text(list, ',')) {
      as_wrong_call(
          [&] { field.push_back(checked_number<double>("each of " + name, text, range)); });
    }
  };
  return command.add_option_function<std::string>(name, store, help)->type_name("X,Y,...");
}

struct Inputs {
  std::string data;
  std::optional<int> threads;

  Task load() const {
    active_isa();  // so that a wrong GRADUS_ISA is not blamed on the first layer to run
    if (threads) {
      set_num_threads(*threads);
    }
    return load_task(data);
  }
};

void add_recipe(CLI::App& command, Inputs& inputs, lab::Recipe& recipe, std::string& out) {
  command
      .add_option("--data", inputs.data, "A name from 'gradus list data', or a folder of IDX files")
      ->required();
  command.add_option("--model", recipe.model, "A preset, or layers separated by spaces");
  command.add_option("--out", out, "The folder to write to (default: a fresh one under runs/)");
  add_number<Index>(command, "--epochs", recipe.epochs, counts, "Passes over the training rows");
  add_number<Index>(command, "--batch-size", recipe.batch_size, counts,
                    "Samples a step (default 128)");
  command.add_option("--schedule", recipe.schedule, "How the rate changes (default constant)");
  add_number<Index>(command, "--seed", recipe.seed, counts_from_zero,
                    "Of the weights, the order and dropout (default 0)");
  add_number<int>(command, "--threads", inputs.threads,
                  {.low = 1, .high = 1024, .excludes_high = false}, "Default: one for each core");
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

struct Train {
  explicit Train(CLI::App& app) {
    CLI::App& command = *app.add_subcommand(
        "train", "Train a model. Without --epochs, until the validation loss stops falling");
    add_recipe(command, inputs, run.recipe, run.out);
    command.add_option("--optimizer", run.optimizer,
                       "Such as lpsgdm:lr=3e-3,p_max=6 (default adam)");
    add_number<Index>(command, "--patience", run.patience, counts,
                      "Stop after N epochs with no better validation loss");
    add_number<Index>(command, "--max-steps", run.max_steps, counts_from_zero,
                      "End the run at this step");
    command.add_flag("--resume", run.resume, "Go on from the checkpoint in --out, if there is one");
    command.callback([this] { execute(); });
  }

  void execute() const {
    as_wrong_call([&] { run.check(); });
    const Task task = inputs.load();
    Console console;
    const lab::TrainingOutcome outcome = lab::run_training(task, run, console);
    console.clear_bar();
    std::cout << "Kept " << lab::to_text(outcome.fit.kept) << "\nWeights: " << outcome.folder
              << "/model.safetensors\nReport: " << outcome.folder << "/report.html\n";
  }

  Inputs inputs;
  lab::TrainingRun run;
};

struct Compare {
  explicit Compare(CLI::App& app) {
    CLI::App& command = *app.add_subcommand(
        "compare", "Train with several optimizers, from the same weights and batches");
    add_recipe(command, inputs, comparison.recipe, comparison.out);
    command.add_option("--optimizers", comparison.optimizers,
                       "Default: " + join_text(comparison.optimizers, " "));
    add_number<Index>(command, "--seeds", comparison.seeds,
                      {.low = 1, .high = 1000, .excludes_high = false}, "Runs of each (default 1)");
    add_numbers(command, "--lr-grid", comparison.lr_grid, range::positive,
                "Rates to try; validation picks the best");
    command.callback([this] { execute(); });
  }

  void execute() const {
    as_wrong_call([&] { comparison.check(); });
    const Task task = inputs.load();
    Console console;
    const lab::ComparisonOutcome outcome = lab::run_comparison(task, comparison, console);
    console.note("");
    std::cout << outcome.summary << "\nReport: " << outcome.folder << "/report.html\n";
  }

  Inputs inputs;
  lab::Comparison comparison;
};

struct Explain {
  explicit Explain(CLI::App& app) {
    CLI::App& command =
        *app.add_subcommand("explain", "Show a rule's arithmetic on one parameter, step by step");
    command.add_option("optimizer", optimizers, "One rule, or two")->required();
    add_number<double>(command, "--theta", theta, any_number,
                       "The parameter's first value (default 1)");
    add_numbers(command, "--gradients", gradients, any_number,
                "One for each step (default 0.5,-0.2,0.1)");
    command.add_flag("--json", json, "Print JSON");
    command.callback([this] { execute(); });
  }

  void execute() const {
    std::vector<lab::Explanation> rules;
    as_wrong_call([&] {
      throw_unless(optimizers.size() <= 2, "explain takes one rule or two, but got ",
                   join_text(optimizers, " "));
      for (const std::string& optimizer : optimizers) {
        rules.push_back(lab::explain(optimizer, theta,
                                     gradients.empty() ? std::vector{0.5, -0.2, 0.1} : gradients));
      }
    });
    std::cout << (json ? lab::explanation_json(rules) : lab::explanation_text(rules));
  }

  std::vector<std::string> optimizers;
  double theta = 1;
  std::vector<double> gradients;
  bool json = false;
};

struct List {
  explicit List(CLI::App& app) {
    CLI::App& command =
        *app.add_subcommand("list", "List the optimizers, schedules, layers, models and data");
    command.add_option("topic", topic, "Only one of those");
    command.callback([this] { as_wrong_call([&] { std::cout << listing(topic); }); });
  }

  std::string topic;
};

// Says what the first argument that nothing took may have meant.
[[noreturn]] void throw_unexpected(const CLI::App& app) {
  const std::string word = app.remaining(true).at(0);
  std::vector<std::string> known;
  if (app.get_subcommands().empty()) {
    for (const CLI::App* command : app.get_subcommands({})) {
      known.push_back(command->get_name());
    }
    throw_unknown_name("command", word, known);
  }
  throw_unless(word.starts_with('-'), "unexpected argument '", word,
               "'; put a value that has spaces in quotes");
  const std::string name = word.substr(0, word.find('='));
  throw_unless(name != "--lr" && name != "--learning-rate",
               "the rate is an option of the optimizer, as in adam:lr=0.01");
  for (const CLI::Option* option : app.get_subcommands()[0]->get_options()) {
    if (option->nonpositional()) {
      known.push_back(option->get_name());
    }
  }
  throw_unknown_name("option", name, known);
}

// Runs the command that the arguments name.
void parse_and_run(CLI::App& app, int argc, const char* const* argv) try {
  app.parse(argc, argv);
} catch (const CLI::ExtrasError&) {
  as_wrong_call([&] { throw_unexpected(app); });
}

int complain(const std::exception& error, int status) {
  std::cerr << "gradus: " << error.what() << '\n';
  return status;
}

}  // namespace
}  // namespace gradus::cli

int gradus::lab::run_program(int argc, const char* const* argv) {
  using namespace cli;
  CLI::App app("Trains neural networks on a CPU, and shows what optimizers do.", "gradus");
  app.set_version_flag("--version", "gradus " GRADUS_VERSION);
  app.require_subcommand(0, 1);
  Train train(app);
  Compare compare(app);
  Explain explain(app);
  List list(app);
  try {
    parse_and_run(app, argc, argv);
    if (app.get_subcommands().empty()) {
      std::cerr << app.help();
      return wrong_call_status;
    }
    throw_unless(std::cout.flush().good(), "cannot write to standard output");
    return 0;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return complain(error, wrong_call_status);
  } catch (const Stopped& error) {
    return complain(error, stopped_status);
  } catch (const std::exception& error) {
    return complain(error, failure_status);
  }
}
