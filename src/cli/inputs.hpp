#pragma once

#include "cli/arguments.hpp"
#include "gradus/lab/recipe.hpp"
#include "gradus/runtime/isa.hpp"
#include "gradus/runtime/parallel.hpp"

// The options that say which data a command reads, and how.
namespace gradus::cli {

// An option whose value is one of a few words.
template <class Value>
void add_choice(CLI::App& command, const std::string& name, std::optional<Value>& field,
                const std::map<std::string, Value>& choices, const std::string& help) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) {
    words.push_back(choice.first);
  }
  const auto store = [=, &field](const std::string& word) {
    as_wrong_call([&] {
      throw_unless(choices.contains(word), name, " must be ", join_text(words, " or "),
                   ", but it is '", word, "'");
    });
    field = choices.at(word);
  };
  command.add_option_function<std::string>(name, store, help)->type_name(join_text(words, "|"));
}

// An option with one word or more, each taken as it is. CLI11 would read "[kg]" as a list.
template <class Field>
void add_words(CLI::App& command, const std::string& name, Field& field, const std::string& help) {
  constexpr int most_words = 100'000;
  command
      .add_option_function<std::vector<std::string>>(
          name, [&field](const std::vector<std::string>& words) { field = words; }, help)
      ->allow_extra_args(false)
      ->expected(1, most_words)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

// What every command that reads data takes.
struct Inputs {
  explicit Inputs(CLI::App& command) {
    command
        .add_option("--data", data,
                    "A table, a folder of images or arrays, or a name from 'gradus list data'")
        ->required();
    add_choice(command, "--header", options.table.header, {{"yes", true}, {"no", false}},
               "Whether a table has one (default: as it looks)");
    add_choice(command, "--decimal", options.table.decimal, {{"point", '.'}, {"comma", ','}},
               "A table's decimal mark (default: as it looks)");
    add_choice(command, "--dates", options.table.day_first,
               {{"day-first", true}, {"month-first", false}},
               "How to read 01/02/2024 (default: as the column shows)");
    add_words(command, "--missing", options.table.missing,
              "The cells that stand for no value (default: NA, null, ? and the like)");
    command.add_option("--encoding", options.table.encoding, "Of a table (default UTF-8)");
    add_number<int>(command, "--threads", threads, {.low = 1, .high = 1024, .excludes_high = false},
                    "Default: one for each core");
  }

  void set_up_machine() const {
    active_isa();  // so that a wrong GRADUS_ISA is not blamed on the first layer to run
    if (threads) {
      set_num_threads(*threads);
    }
  }

  Task load(const lab::Recipe& recipe) const {
    set_up_machine();
    return lab::load_task_for(recipe, data, options);
  }

  std::string data;
  DataOptions options;
  std::optional<int> threads;
};

inline void add_task_options(CLI::App& command, DataOptions& options) {
  command.add_option("--target", options.target,
                     "The column to predict (default: the last that is no date)");
  add_choice(command, "--task", options.kind,
             {{"classification", TaskKind::classification}, {"regression", TaskKind::regression}},
             "Default: whichever suits the target");
  add_words(command, "--ignore", options.ignore, "Columns to leave out");
  add_words(command, "--keep", options.keep, "Columns to use though they look like identifiers");
  add_words(command, "--categorical", options.categorical, "Columns whose numbers are categories");
  command.add_flag("--match-case", options.match_case, "Take 'a' and 'A' as two values");
  command.add_option("--test", options.test,
                     "A table or folder to test on (default: a fifth of the data)");
  command.add_option("--split-by", options.split_by,
                     "A column of dates or numbers; the rows that come last in it are held out");
  add_number<Index>(command, "--size", options.size, counts,
                    "Crop and scale images to NxN (default: at most 64)");
}

}  // namespace gradus::cli
