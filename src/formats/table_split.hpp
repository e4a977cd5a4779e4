#pragma once

#include "formats/target.hpp"
#include "gradus/train/prepare.hpp"

namespace gradus {

// Chooses rows of a table to hold out. All positions are in `target.rows()`.
class RowSplitter {
 public:
  // A share of each class, or of each range of values, picked by a hash of the inputs.
  RowSplitter(const Target& target, const Schema& schema, const Variables& inputs, Coding coding);

  // The rows that come last in `time`.
  RowSplitter(const Table& table, const Target& target, const Variable& time);

  SplitPositions split(const std::vector<Index>& positions, double share) const;

  // How many held-out rows have the inputs of a kept one.
  Index count_shared(const SplitPositions& split) const;

 private:
  SplitPositions split_by_time(const std::vector<Index>& positions, double share) const;

  std::vector<double> times_;
  std::vector<std::uint64_t> hashes_;
  std::vector<Index> strata_;
  std::vector<double> values_;
  Repeats repeats_ = Repeats::judged;
};

}  // namespace gradus
