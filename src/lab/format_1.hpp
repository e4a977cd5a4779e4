#pragma once

#include "gradus/lab/recipe.hpp"

// A run that began with files of format 1 goes on with the inputs, splits and defaults that it had.
namespace gradus::lab {

struct Comparison;
struct TrainingRun;

// The setting that later runs have, and those of format 1 lack.
inline constexpr auto coding_setting = "inputs";

// The job's recipe, with `Coding::format_1` if it goes on from such files. Of several processes all
// must call it, and only the first looks at the files.
Recipe recipe_of(const TrainingRun& run);
Recipe recipe_of(const Comparison& comparison);

// The task as such a run had it. A note tells if a new run would split it better.
Task prepare_as_format_1(const Task& task, double validation);

}  // namespace gradus::lab
