// Arguments in, text out: finds the command, and turns its errors into an exit status.
#include "gradus/lab/program.hpp"

#include <iostream>

#include "cli/arguments.hpp"
#include "formats/message_text.hpp"
#include "gradus/lab/observer.hpp"

namespace gradus::cli {
namespace {

constexpr int failure_status = 1;
constexpr int wrong_call_status = 2;
constexpr int stopped_status = 130;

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

// CLI11 would take the formula in `surface -x^2` for an option.
void name_a_negative_formula(std::vector<std::string>& words) {
  if (words.size() > 1 && words[0] == "surface" && words[1].starts_with('-') &&
      !words[1].starts_with("--") && words[1] != "-h") {
    words[1].insert(0, "--function=");
  }
}

// Runs the command that the arguments name.
void parse_and_run(CLI::App& app, int argc, const char* const* argv) try {
  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  name_a_negative_formula(words);
  app.parse(std::vector(words.rbegin(), words.rend()));  // it takes them from the back
} catch (const CLI::ExtrasError&) {
  as_wrong_call([&] { throw_unexpected(app); });
}

int complain(const std::exception& error, int status) {
  std::cerr << "gradus: " + printable(error.what()) +
                   '\n';  // in one piece, as other ranks may write too
  return status;
}

}  // namespace
}  // namespace gradus::cli

int gradus::lab::run_program(int argc, const char* const* argv) {
  using namespace cli;
  CLI::App app("Trains neural networks on a CPU, and shows what optimizers do.", "gradus");
  app.set_version_flag("--version", "gradus " GRADUS_VERSION);
  app.require_subcommand(0, 1);
  add_training_commands(app);
  add_teaching_commands(app);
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
