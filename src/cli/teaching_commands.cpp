#include <iostream>

#include "cli/arguments.hpp"
#include "cli/console.hpp"
#include "cli/inputs.hpp"
#include "cli/listing.hpp"
#include "gradus/io/atomic_file.hpp"
#include "gradus/lab/comparison.hpp"
#include "gradus/lab/ranks.hpp"
#include "gradus/lab/regret.hpp"
#include "gradus/lab/regret_bounds.hpp"
#include "gradus/lab/teaching.hpp"
#include "lab/output_folder.hpp"

namespace gradus::cli {
namespace {

std::string function_help() {
  std::vector<std::string> names;
  std::ranges::transform(lab::named_surfaces(), std::back_inserter(names), &lab::Surface::name);
  return "A formula in x and y, or one of " + join_text(names);
}

void add_start(CLI::App& command, std::vector<double>& start) {
  add_numbers(command, "--start", start, any_number, "Default: the surface's own, or -1.5,2")
      ->type_name("X,Y");
}

lab::Surface starting_at(lab::Surface surface, const std::vector<double>& start) {
  if (!start.empty()) {
    throw_unless(start.size() == 2, "--start takes two numbers, as X,Y");
    surface.start = {start[0], start[1]};
  }
  return surface;
}

// It fails now, and not after the work.
void check_page(const std::string& option, const std::string& path) {
  as_wrong_call([&] {
    throw_unless(path.ends_with(".html"), option, " must name a file that ends in .html");
  });
  throw_unless(!lab::is_report_of_a_run(path), "'", path,
               "' is the report of a run; choose another ", option);
  const AtomicFile never_committed(path);
}

struct Explain {
  explicit Explain(CLI::App& command) {
    command.add_option("optimizer", optimizers, "One rule, or two")->required();
    add_numbers(command, "--theta", exercise.theta, any_number,
                "The parameter's first value (default 1), or one for each element");
    add_numbers(command, "--gradients", exercise.gradients, any_number,
                "One for each step and element (default 0.5,-0.2,0.1)");
    add_numbers(command, "--shape", shape, counts,
                "Of the parameter (default: one number, or 2,3 for a rule on whole tensors)");
    command.add_option("--function", function, function_help());
    add_start(command, start);
    add_number<Index>(command, "--steps", exercise.steps, counts,
                      "The gradients repeat to fill them");
    command.add_option("--plot", plot, "A page to write, with a chart of each line")
        ->type_name("FILE.html");
    command.add_flag("--json", json, "Print JSON");
  }

  void execute() {
    if (!plot.empty()) {
      check_page("--plot", plot);
    }
    std::vector<lab::Explanation> rules;
    as_wrong_call([&] {
      throw_unless(optimizers.size() <= 2, "explain takes one rule or two, but got ",
                   join_text(optimizers, " "));
      exercise.shape = Shape(shape);
      if (!function.empty() || !start.empty()) {
        exercise.surface = starting_at(
            function.empty() ? lab::named_surfaces()[0] : lab::find_surface(function), start);
      }
      exercise = lab::exercise_for(optimizers, exercise);
      for (const std::string& optimizer : optimizers) {
        rules.push_back(lab::explain(optimizer, exercise));
      }
    });
    if (!plot.empty()) {
      lab::write_explanation_page(plot, rules);
    }
    if (json) {
      std::cout << lab::explanation_json(rules);
    } else {
      std::cout << (plot.empty() ? lab::explanation_text(rules) : "Page: " + plot + "\n");
    }
  }

  std::vector<std::string> optimizers;
  lab::Exercise exercise;
  std::vector<Index> shape;
  std::string function;
  std::vector<double> start;
  std::string plot;
  bool json = false;
};

struct Surface {
  explicit Surface(CLI::App& command) {
    command.add_option("function,--function", function, function_help())->required();
    command.add_option("--optimizers", race.optimizers,
                       "Default: " + join_text(race.optimizers, " "));
    command.add_option("--out", out, "The page to write (default surface.html)");
    add_start(command, start);
    add_number<Index>(command, "--steps", race.steps,
                      {.low = 1, .high = lab::Race::most_steps, .excludes_high = false},
                      "Default 200");
    add_number<double>(command, "--noise", race.noise, range::non_negative,
                       "The deviation of normal noise on each gradient (default 0)");
    add_number<Index>(command, "--seed", race.seed, counts_from_zero, "Of the noise (default 0)");
    add_numbers(command, "--view", view, any_number, "The part of the plane to show")
        ->type_name("LEFT,RIGHT,BOTTOM,TOP");
  }

  void choose_surface() {
    race.surface = starting_at(lab::find_surface(function), start);
    if (!view.empty()) {
      throw_unless(view.size() == 4, "--view takes four numbers, as LEFT,RIGHT,BOTTOM,TOP");
      race.surface.view = {{view[0], view[2]}, {view[1], view[3]}};
    }
  }

  void execute() {
    as_wrong_call([&] {
      choose_surface();
      race.check();
    });
    check_page("--out", out);
    const lab::RaceResult result = lab::run_race(race);
    lab::write_race_page(out, result);
    std::cout << lab::race_summary(result) << "\nPage: " << out << '\n';
  }

  std::string function;
  std::vector<double> start;
  std::vector<double> view;
  std::string out = "surface.html";
  lab::Race race{.optimizers = lab::Comparison().optimizers};
};

struct Check {
  explicit Check(CLI::App& command) {
    command.add_option("optimizer", optimizer, "The rule to check")->required();
    command.add_option("reference", reference, "The rule that it should equal")->required();
  }

  void execute() const {
    lab::RuleCheck check;
    as_wrong_call([&] { check = lab::check_rule(optimizer, reference); });
    std::cout << check.text;
    throw_unless(!check.difference, optimizer, " differs from ", reference);
  }

  std::string optimizer;
  std::string reference;
};

struct Regret {
  explicit Regret(CLI::App& command) : inputs(command) {
    add_task_options(command, inputs.options);
    command.add_option("--out", study.out,
                       "The folder to write to (default: a fresh one under runs/)");
    command.add_option("--optimizers", study.optimizers,
                       "Each may have a rate_decay, for lr / t^rate_decay. Default: " +
                           join_text(study.optimizers, " "));
    add_numbers(command, "--lr-grid", lr_grid, range::positive,
                "Rates to try (default 1,0.1,0.01,0.001,0.0001)");
    add_number<double>(command, "--l2", study.l2, range::positive,
                       "Times the weights' sum of squares (default 0.0001)");
    add_number<Index>(command, "--batch-size", study.batch_size, counts,
                      "Samples a round (default 1)");
    CLI::Option* epochs = add_number<Index>(command, "--epochs", study.epochs, counts,
                                            "Passes over the training rows (default 1)");
    add_number<Index>(command, "--rounds", study.rounds, counts, "The length, in rounds")
        ->excludes(epochs);
    add_number<Index>(command, "--seed", study.seed, counts_from_zero, "Of the order (default 0)");
    add_number<Index>(command, "--seeds", study.seeds,
                      {.low = 1, .high = 1000, .excludes_high = false},
                      "Orders of the samples to try (default 1)");
    command.add_flag_callback(
        "--no-shuffle", [this] { study.shuffle = false; }, "Take the rows in order");
  }

  void execute() {
    const lab::Ranks ranks;
    as_wrong_call([&] {
      throw_unless(ranks.count() == 1, "regret runs in one process; start it without mpirun");
    });
    study.lr_grid = lr_grid.empty() ? study.lr_grid : lr_grid;
    as_wrong_call([&] { study.check(); });
    const Task task = inputs.load({});
    Console console;
    const lab::RegretOutcome outcome = lab::run_regret(task, study, console);
    console.note("");
    std::cout << outcome.summary << "\nReport: " << outcome.folder << "/report.html\n";
  }

  Inputs inputs;
  std::vector<double> lr_grid;
  lab::RegretStudy study;
};

struct Bounds {
  explicit Bounds(CLI::App& command) {
    command.add_option("--out", out, "The folder to write to (default: a fresh one under runs/)");
    add_number<Index>(command, "--rounds", problem.rounds,
                      {.low = 1, .high = lab::BoxProblem::most_rounds, .excludes_high = false},
                      concat_text("Default ", problem.rounds));
    add_number<Index>(command, "--seed", problem.seed, counts_from_zero,
                      "Of the targets (default 0)");
  }

  void execute() const {
    const lab::BoundsOutcome outcome = lab::run_bounds(problem, out, Console());
    std::cout << outcome.summary << "\nReport: " << outcome.folder << "/report.html\n";
  }

  lab::BoxProblem problem;
  std::string out;
};

struct List {
  explicit List(CLI::App& command) { command.add_option("topic", topic, "Only one of those"); }

  void execute() const {
    as_wrong_call([&] { std::cout << listing(topic); });
  }

  std::string topic;
};

}  // namespace

void add_teaching_commands(CLI::App& app) {
  add_command<Explain>(app, "explain", "Show a rule's arithmetic, step by step");
  add_command<Surface>(app, "surface", "Race optimizers on a function of two variables");
  add_command<Check>(app, "check", "Find the first step and state slot at which two rules differ");
  add_command<Regret>(app, "regret", "Measure the regret of rules in online softmax regression");
  add_command<Bounds>(app, "bounds", "Set the regret theorems' bounds beside the measured regret");
  add_command<List>(app, "list", "List the optimizers, schedules, layers, models and data");
}

}  // namespace gradus::cli
