#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "gradus/autograd/tensor.hpp"
#include "gradus/runtime/random.hpp"

namespace gradus {

/// x becomes (x - mean) / deviation. Each has one value for each channel of an image, or for each
/// feature of a row: that is, along a sample's first axis. Empty means no change.
struct Normalization {
  std::vector<double> mean = {};
  std::vector<double> deviation = {};

  bool operator==(const Normalization&) const = default;
};

/// Random changes to images [channels, height, width], drawn anew each time one is used.
struct Augmentation {
  Index crop_padding = 0;  ///< pads by this many zeros on each side, and crops back at random
  bool flip = false;       ///< mirrors left and right, half of the time
};

struct Batch {
  Tensor inputs;
  Tensor targets;
};

/// Samples in memory. Copies and subsets share it.
class Dataset {
 public:
  /// The first axis of each counts the samples. Integer targets are class labels, and floating
  /// ones are values to predict. u8 inputs are pixels: they stay bytes until a batch is gathered,
  /// and are then divided by 255.
  Dataset(const Tensor& inputs, const Tensor& targets);

  Index size() const { return std::ssize(*rows_); }
  Shape sample_shape() const { return inputs_.shape().without(0); }
  bool has_labels() const { return !is_floating(targets_.dtype()); }
  bool has_pixels() const { return inputs_.dtype() == DType::u8; }
  DType input_dtype() const { return inputs_.dtype(); }  ///< as they are stored

  /// Whether the two are copies of one data set. It compares no samples.
  bool is_copy_of(const Dataset& other) const;

  /// Every sample's target.
  Tensor targets() const;

  /// The samples at these positions.
  Dataset subset(std::span<const Index> positions) const;

  /// The same samples, with each label k replaced by `new_labels[k]`.
  Dataset relabeled(std::span<const Index> new_labels) const;

  /// The same samples, normalised as they are gathered.
  Dataset normalized(const Normalization& normalization) const;
  const Normalization& normalization() const { return normalization_; }

  /// Gathers the samples at these positions. Floating values come as `dtype`.
  Batch batch(std::span<const Index> positions, DType dtype = DType::f32,
              const Augmentation& augmentation = {}, RandomStream stream = {}) const;

  /// A hash of each sample's input. Equal inputs have equal hashes.
  std::vector<std::uint64_t> input_hashes() const;

  /// A hash of everything that a batch depends on.
  std::uint64_t fingerprint() const;

 private:
  Index row_at(Index position) const;

  Array inputs_;  // each sample is one dense block
  Array targets_;
  std::shared_ptr<const std::vector<Index>> rows_;
  Normalization normalization_;
  Tensor mean_, deviation_;  // spread over a whole sample
};

}  // namespace gradus
