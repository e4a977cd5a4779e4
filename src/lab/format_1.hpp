#pragma once

#include "gradus/formats/task.hpp"
#include "gradus/train/replicas.hpp"

// A run that began with files of format 1 goes on with the inputs, splits and defaults that it had.
namespace gradus::lab {

// The setting that later runs have, and those of format 1 lack.
inline constexpr auto coding_setting = "inputs";

// Whether this checkpoint, or record of a comparison's run, is of such a run; false if there is no
// such file. Of several replicas, only the first reads it.
bool is_of_format_1(const std::string& path, Replicas* replicas);

// The task as such a run had it. A note tells if a new run would split it better.
Task prepare_as_format_1(const Task& task, double validation);

}  // namespace gradus::lab
