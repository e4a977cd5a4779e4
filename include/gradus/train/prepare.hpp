#pragma once

#include "gradus/train/dataset.hpp"

// What is worked out from a data set before training on it.
namespace gradus {

struct Split {
  Dataset kept;
  Dataset held_out;
};

/// What rows with equal inputs are to a split.
enum class Repeats {
  copies,   ///< They stay on one side, or a model could score by remembering them.
  natural,  ///< The data has few possible inputs, so each side gets its share of each.
  judged,   ///< Natural for an input that is common, and copies otherwise
};

/// Holds out about `fraction` of each class, or of all rows where there are no classes. The choice
/// depends on the samples alone, never on a seed or on their order. The classes are those of the
/// first target. A source is read through twice, and each part keeps its rows' numbers.
Split hold_out(const Dataset& data, double fraction, Repeats repeats = Repeats::judged);

struct SplitPositions {
  std::vector<Index> kept;
  std::vector<Index> held_out;
};

/// The same choice, for rows that are known only by a hash of their inputs and by their class.
/// `values`, such as a regression's targets, tell apart rows that agree in both.
SplitPositions hold_out(std::span<const std::uint64_t> hashes, std::span<const Index> classes,
                        double fraction, Repeats repeats = Repeats::judged,
                        std::span<const double> values = {});

/// The mean and deviation of each channel or feature. Take it from the training rows alone, and
/// apply it to every set with `normalized`. A channel that is constant, to rounding, gets an
/// infinite deviation: a model can learn nothing of it, so it is 0 whatever new samples hold.
Normalization fit_normalization(const Dataset& data);

}  // namespace gradus
