#pragma once

#include "gradus/lab/comparison.hpp"
#include "gradus/optim/registry.hpp"

namespace gradus::lab {

// Every run, by optimizer, then by the grids' values in rising order, then by seed. Throws for a
// value that its option does not take, an option that no optimizer has, or too many runs.
std::vector<Trial> plan_trials(const Comparison& comparison, optim::RunLength length,
                               const optim::Suggestions& suggestions = {});

// The values of an option's grid, each once, in rising order.
std::vector<double> grid_of(const Comparison& comparison, const std::string& option);

// Whether the optimizer would take a value of a tuned option below the trial's (-1) or above it
// (1).
bool takes_value_beyond(const Trial& trial, const std::string& option, double side);

// "adam (lr 0.01, seed 2)"
std::string to_text(const Trial& trial);

}  // namespace gradus::lab
