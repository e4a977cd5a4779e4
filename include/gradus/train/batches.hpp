#pragma once

#include "gradus/train/dataset.hpp"

namespace gradus {

struct BatchOptions {
  Index size = 128;
  bool shuffle = true;
  std::uint64_t seed = 0;
  Index epoch = 0;  ///< with the seed, it decides the order and the augmentation
  Augmentation augmentation = {};
  DType dtype = DType::f32;
};

/// The batches in an epoch. The last may be short. A single leftover sample joins the batch before
/// it, since batch-norm cannot train on one.
Index steps_per_epoch(Index samples, Index batch_size);

/// One pass over a data set:
///
///     for (const auto& [inputs, labels] : Batches(data, {.size = 64, .epoch = epoch}))
class Batches {
 public:
  explicit Batches(Dataset data, const BatchOptions& options = {});

  Index size() const { return steps_per_epoch(data_.size(), options_.size); }
  Batch operator[](Index position) const;

  struct Iterator {
    Batch operator*() const { return (*batches)[position]; }
    Iterator& operator++() {
      ++position;
      return *this;
    }
    bool operator==(const Iterator&) const = default;

    const Batches* batches;
    Index position;
  };

  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size()}; }

 private:
  Dataset data_;
  BatchOptions options_;
  RandomStream stream_;
  std::vector<Index> order_;
};

}  // namespace gradus
