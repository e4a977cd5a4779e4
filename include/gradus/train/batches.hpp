#pragma once

#include <atomic>
#include <optional>

#include "gradus/train/dataset.hpp"

namespace gradus {

struct BatchOptions {
  Index size = 128;
  bool shuffle = true;

  /// With neither, each pass has a fresh order, augmentation and random numbers for a source, which
  /// follow `manual_seed`. With either, these two alone decide them, and the other is 0.
  std::optional<std::uint64_t> seed = {};
  std::optional<Index> epoch = {};

  Augmentation augmentation = {};
  DType dtype = DType::f32;

  /// Whether two passes over the data may differ.
  bool is_random(const Dataset& data) const {
    return shuffle || augmentation.crop_padding != 0 || augmentation.flip || !data.is_in_memory();
  }
};

/// The batches in an epoch. The last may be short. A single leftover sample joins the batch before
/// it, since batch-norm cannot train on one.
Index steps_per_epoch(Index samples, Index batch_size);

/// Each loop over it is one pass over a data set:
///
///     for (const auto& [inputs, labels] : Batches(data, {.size = 64}))
class Batches {
 public:
  explicit Batches(Dataset data, const BatchOptions& options = {});

  Index size() const { return steps_per_epoch(data_.size(), options_.size); }
  Batch operator[](Index position) const;        ///< of the first pass
  MultiBatch multi_batch(Index position) const;  ///< the same, for several inputs or targets

  struct Iterator {
    Batch operator*() const { return (later_pass != nullptr ? *later_pass : *batches)[position]; }
    Iterator& operator++() {
      ++position;
      return *this;
    }
    bool operator==(const Iterator& other) const { return position == other.position; }

    const Batches* batches;
    Index position;
    std::shared_ptr<const Batches> later_pass = {};
  };

  Iterator begin() const;
  Iterator end() const { return {this, size()}; }

 private:
  pool::Vector<Index> samples_of(Index position) const;

  Dataset data_;
  BatchOptions options_;
  std::shared_ptr<std::atomic<Index>> passes_;  // begun so far; null if they are all alike
  RandomStream stream_;
  std::vector<Index> order_;  // only of shuffled samples in memory
};

}  // namespace gradus
