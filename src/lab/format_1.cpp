#include "lab/format_1.hpp"

#include <filesystem>

#include "gradus/io/safetensors.hpp"
#include "gradus/lab/comparison.hpp"
#include "gradus/lab/training_run.hpp"
#include "gradus/train/prepare.hpp"
#include "lab/compare/ledger.hpp"
#include "lab/output_folder.hpp"
#include "train/settings.hpp"

namespace gradus::lab {
namespace {

// Whether it has common inputs, which a split now shares out between the sides.
bool has_common_inputs(const Dataset& data) try {
  const std::vector<std::uint64_t> hashes = data.input_hashes();
  const std::vector<Index> classes(hashes.size());
  return hold_out(hashes, classes, 0.5, Repeats::copies).kept !=
         hold_out(hashes, classes, 0.5, Repeats::judged).kept;
} catch (const Error&) {
  return data.size() > 1;  // they are all alike
}

Recipe going_on_from(const std::string& path, Recipe recipe, Replicas* replicas) {
  Replicas alone;
  Replicas& team = replicas != nullptr ? *replicas : alone;
  std::error_code error;
  const bool is_old =
      team.is_first() && std::filesystem::exists(path, error) &&
      !settings_from_metadata(read_tensor_file(path).metadata).contains(coding_setting);
  if (!team.from_first(is_old ? "yes" : "").empty()) {
    recipe.coding = Coding::format_1;
  }
  return recipe;
}

}  // namespace

Recipe recipe_of(const TrainingRun& run) {
  const std::string checkpoint = std::filesystem::path(run.out) / file_name::checkpoint;
  return run.resume ? going_on_from(checkpoint, run.recipe, run.replicas) : run.recipe;
}

Recipe recipe_of(const Comparison& comparison) {
  const auto records = std::filesystem::path(comparison.out) / file_name::finished_runs;
  return going_on_from(comparison.out.empty() ? "" : Ledger::any_record(records), comparison.recipe,
                       comparison.ranks);
}

Task prepare_as_format_1(const Task& task, double validation) {
  Task prepared = prepare(task, {validation, Coding::format_1});
  prepared.notes.emplace_back(
      "format 1: this run goes on with the inputs and the defaults that it began with");
  if (has_common_inputs(prepared.train) || has_common_inputs(prepared.test)) {
    prepared.notes.emplace_back(
        "split: it also keeps its split, which is faulty for this data, since all rows with a "
        "common input are on one side. Train afresh, or take its weights further with --init");
  }
  return prepared;
}

}  // namespace gradus::lab
