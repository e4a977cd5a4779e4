#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "gradus/runtime/random.hpp"
#include "gradus/train/batch.hpp"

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

/// Reads or makes the samples with these numbers, in this order, as a `Batch` or a `MultiBatch`.
/// It may be asked for any of them, at any time and more than once. If it needs chance, it draws on
/// `randn` and its kin, which are seeded for each batch.
using BatchSource = std::function<MultiBatch(std::span<const Index> rows)>;

/// Numbered samples, in memory or from a source. Copies and subsets share them.
class Dataset {
 public:
  /// The first axis of each counts the samples. Integer targets are class labels, and floating
  /// ones are values to predict. u8 inputs are pixels: they stay bytes until a batch is gathered,
  /// and are then divided by 255.
  Dataset(const Tensor& inputs, const Tensor& targets);

  /// With several inputs or targets: `Dataset({image, age}, {label, box})`.
  Dataset(const TensorList& inputs, const TensorList& targets);

  /// Samples 0 to size - 1, which are read only when a batch needs them. The first is read now.
  Dataset(Index size, BatchSource source);

  Index size() const { return size_; }
  bool is_in_memory() const { return !store_->source; }
  Index input_count() const { return std::ssize(store_->samples.inputs); }
  Index target_count() const { return std::ssize(store_->samples.targets); }

  // Where there are several, these four tell of the first input or target.
  Shape sample_shape() const { return store_->samples.inputs[0].shape().without(0); }
  bool has_labels() const { return !is_floating(store_->samples.targets[0].dtype()); }
  bool has_pixels() const { return input_dtype() == DType::u8; }
  DType input_dtype() const { return store_->samples.inputs[0].dtype(); }  ///< as it is stored

  /// Whether the two are copies of one data set. It compares no samples.
  bool is_copy_of(const Dataset& other) const;

  /// One of the targets, for every sample.
  Tensor targets(Index which = 0) const;

  /// The samples at these positions.
  Dataset subset(std::span<const Index> positions) const;

  /// The same samples, with each label k of the first target replaced by `new_labels[k]`.
  Dataset relabeled(std::span<const Index> new_labels) const;

  /// The same samples, with the first input normalised as it is gathered.
  Dataset normalized(const Normalization& normalization) const;
  const Normalization& normalization() const { return normalization_; }

  /// Gathers the samples at these positions. Floating values come as `dtype`. Only the first input
  /// is augmented.
  MultiBatch multi_batch(std::span<const Index> positions, DType dtype = DType::f32,
                         const Augmentation& augmentation = {}, RandomStream stream = {}) const;

  /// The same, for one input and one target.
  Batch batch(std::span<const Index> positions, DType dtype = DType::f32,
              const Augmentation& augmentation = {}, RandomStream stream = {}) const;

  /// A hash of each sample's inputs. Equal inputs have equal hashes.
  std::vector<std::uint64_t> input_hashes() const;

  /// A hash of everything that a batch depends on. Of a source it covers only a few samples, and
  /// it is an error if they change from one reading to the next.
  std::uint64_t fingerprint() const;

 private:
  struct Store {
    MultiBatch samples;  // all of them, or a source's first; each is one dense block
    BatchSource source = {};
  };

  // Tensors that hold some samples, and the rows at which they do.
  struct Found {
    std::shared_ptr<const MultiBatch> samples;
    Array rows;
  };

  Index row_at(Index position) const;
  Found find(std::span<const Index> positions, RandomStream stream) const;
  void for_each_stretch(const std::function<void(const Found&)>& visit) const;

  Index size_;
  std::shared_ptr<const Store> store_;
  std::shared_ptr<const std::vector<Index>> rows_;  // a subset's
  Normalization normalization_;
  Tensor mean_, deviation_;  // in a shape that broadcasts over a batch
};

}  // namespace gradus
