#include "cli/listing.hpp"

#include "gradus/formats/task.hpp"
#include "gradus/nn/language.hpp"
#include "gradus/optim/combined.hpp"
#include "gradus/optim/registry.hpp"
#include "gradus/optim/scheduler.hpp"
#include "lab/report.hpp"

namespace gradus::cli {
namespace {

using lab::Rows;

std::string indented(Rows rows, std::size_t levels) {
  for (auto& row : rows) {
    row.insert(row.begin(), levels, "");
  }
  return table_text(rows);
}

std::string entries_text(const std::vector<HelpEntry>& entries) {
  std::string text;
  for (const HelpEntry& entry : entries) {
    text += concat_text("  ", entry.name, ": ", entry.summary, "\n", indented(entry.options, 3));
  }
  return text;
}

std::string optimizers_text() {
  optim::Extras extras;
  return concat_text(entries_text(optim::optimizer_help()),
                     "A file of your own lines, as in mine.rule:lr=0.1, can stand for a name.\n",
                     "Any optimizer also takes these options:\n",
                     indented(OptionTable("", extras).help(), 3));
}

std::string presets_text() {
  Rows rows;
  for (const nn::Preset& preset : nn::presets()) {
    rows.push_back({preset.name, preset.layers});
  }
  return indented(rows, 1);
}

struct Topic {
  std::string name;
  std::string heading;
  std::string body;
};

}  // namespace

std::string listing(const std::string& topic) {
  const std::vector<Topic> topics{
      {"optimizers", "Optimizers, as name:key=value,... (option, default, range, meaning)",
       optimizers_text()},
      {"schedules", "Schedules", entries_text(optim::schedule_help())},
      {"layers", "Layers, separated by spaces in a model", entries_text(nn::layer_help())},
      {"models", "Models", presets_text()},
      {"data", "Data", indented(task_help(), 1)}};
  std::vector<std::string> sections;
  for (const Topic& shown :
       topic.empty() ? topics : std::vector{find_by_name(topics, topic, "topic")}) {
    sections.push_back(shown.heading + "\n" + shown.body);
  }
  return join_text(sections, "\n");
}

}  // namespace gradus::cli
