#pragma once

#include "gradus/train/dataset.hpp"

// What is worked out from a data set before training on it.
namespace gradus {

struct Split {
  Dataset kept;
  Dataset held_out;
};

/// Holds out about `fraction` of each class, or of all rows where there are no classes. The choice
/// depends on the inputs alone, never on a seed, and equal inputs stay on one side.
Split hold_out(const Dataset& data, double fraction);

struct SplitPositions {
  std::vector<Index> kept;
  std::vector<Index> held_out;
};

/// The same choice, for rows that are known only by a hash of their inputs and by their class.
SplitPositions hold_out(std::span<const std::uint64_t> hashes, std::span<const Index> classes,
                        double fraction);

/// The mean and deviation of each channel or feature. Take it from the training rows alone, and
/// apply it to every set with `normalized`. A constant channel gets a deviation of 1.
Normalization fit_normalization(const Dataset& data);

}  // namespace gradus
