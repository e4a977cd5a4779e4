#pragma once

#include "gradus/train/fit.hpp"

// What `fit` refuses before its first step, and when it gives up as diverged.
namespace gradus {

// Returns them, if they make sense.
const FitOptions& checked(const FitOptions& options, const Dataset& train);

// Scores two samples of each held-out set, so that one which the model or the loss refuses fails
// now, and not after an epoch.
void try_out_held_out(nn::Module& model, const FitOptions& options);

// The key of a weight or buffer that has gone bad, if there is one.
std::optional<std::string> find_diverged_weight(const nn::Module& model);

}  // namespace gradus
