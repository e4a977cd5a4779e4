#pragma once

#include "gradus/train/fit.hpp"

// What early stopping follows.
namespace gradus {

bool follows_loss(const Monitor& monitor);     // as it does by default
std::string describe(const Monitor& monitor);  // such as "highest f1"

// The loss, the accuracy or a metric. It is NaN if there is none of that name.
double score_named(const std::string& name, const Score& score);

// A score may be NaN for a while, as a precision is until a first sample is called positive. That
// beats no number, and anything beats it: so patience begins to run out only after a first number.
bool beats(const Score& score, const Score& best, const Monitor& monitor);

}  // namespace gradus
