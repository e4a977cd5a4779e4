#include "lab/format_1.hpp"

#include <filesystem>

#include "gradus/io/safetensors.hpp"
#include "gradus/train/prepare.hpp"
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

}  // namespace

bool is_of_format_1(const std::string& path, Replicas* replicas) {
  Replicas alone;
  Replicas& team = replicas != nullptr ? *replicas : alone;
  std::error_code error;
  const bool is_old =
      team.is_first() && std::filesystem::exists(path, error) &&
      !settings_from_metadata(read_tensor_file(path).metadata).contains(coding_setting);
  return !team.from_first(is_old ? "yes" : "").empty();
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
