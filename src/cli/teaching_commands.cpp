#include <iostream>

#include "cli/arguments.hpp"
#include "cli/listing.hpp"
#include "gradus/lab/explanation.hpp"

namespace gradus::cli {
namespace {

struct Explain {
  explicit Explain(CLI::App& command) {
    command.add_option("optimizer", optimizers, "One rule, or two")->required();
    add_number<double>(command, "--theta", theta, any_number,
                       "The parameter's first value (default 1)");
    add_numbers(command, "--gradients", gradients, any_number,
                "One for each step (default 0.5,-0.2,0.1)");
    command.add_flag("--json", json, "Print JSON");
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
  explicit List(CLI::App& command) { command.add_option("topic", topic, "Only one of those"); }

  void execute() const {
    as_wrong_call([&] { std::cout << listing(topic); });
  }

  std::string topic;
};

}  // namespace

void add_teaching_commands(CLI::App& app) {
  add_command<Explain>(app, "explain", "Show a rule's arithmetic on one parameter, step by step");
  add_command<List>(app, "list", "List the optimizers, schedules, layers, models and data");
}

}  // namespace gradus::cli
