#include "gradus/train/dataset.hpp"

#include <cmath>
#include <cstring>

#include "array/elementwise.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/indexing.hpp"
#include "gradus/runtime/memory.hpp"
#include "gradus/runtime/parallel.hpp"
#include "train/augment.hpp"

namespace gradus {
namespace {

constexpr double brightest_pixel = 255;
constexpr Index samples_per_task = 16;
constexpr Index bytes_per_task = 12'000;
constexpr Index most_prefetched = 1024;  // bytes of a sample; the processor sees the rest coming

// Samples first; within one, whatever order it has, so that channels-last images stay so.
Dims sample_major_order(const Array& array) {
  Dims order{0};
  for (const Index axis : array.memory_order()) {
    if (axis != 0) {
      order.push_back(axis);
    }
  }
  return order;
}

Index sample_bytes(const Array& array) {
  return array.shape().without(0).product() * byte_size(array.dtype());
}

std::uint64_t hash_bytes(const std::byte* bytes, Index size) {
  constexpr Index word_size = sizeof(std::uint64_t);
  std::uint64_t hash = 0;
  const auto add_word = [&](Index i, Index length) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + i * word_size, length);
    hash += RandomStream{word}.bits(i);
  };
  for (Index i = 0; i < size / word_size; ++i) {
    add_word(i, word_size);
  }
  if (size % word_size != 0) {
    add_word(size / word_size, size % word_size);
  }
  return hash;
}

std::uint64_t hash_values(const Tensor& values) {
  const Array array = values.array().contiguous();
  return hash_bytes(array.data(), array.numel() * byte_size(array.dtype()));
}

}  // namespace

Dataset::Dataset(const Tensor& inputs, const Tensor& targets) {
  throw_unless(inputs.dim() > 0 && targets.dim() > 0 && inputs.size(0) == targets.size(0),
               "Dataset: the first axis counts the samples, and must agree, but the inputs are ",
               inputs.shape(), " and the targets ", targets.shape());
  inputs_ = inputs.array().in_order(sample_major_order(inputs.array()));
  targets_ = targets.array().contiguous();
  rows_ = std::make_shared<const std::vector<Index>>(arange(inputs.size(0)).to_vector<Index>());
}

Index Dataset::row_at(Index position) const {
  throw_unless(position >= 0 && position < size(), "Dataset: there is no sample ", position,
               " among its ", size());
  return (*rows_)[position];
}

bool Dataset::is_copy_of(const Dataset& other) const {
  return rows_ == other.rows_ && targets_.data() == other.targets_.data() &&
         normalization_ == other.normalization_;
}

Tensor Dataset::targets() const {
  return index_select(targets_, 0, tensor(*rows_));
}

Dataset Dataset::subset(std::span<const Index> positions) const {
  std::vector<Index> rows;
  rows.reserve(positions.size());
  for (const Index position : positions) {
    rows.push_back(row_at(position));
  }
  Dataset part = *this;
  part.rows_ = std::make_shared<const std::vector<Index>>(std::move(rows));
  return part;
}

Dataset Dataset::relabeled(std::span<const Index> new_labels) const {
  Dataset result = *this;
  result.targets_ = index_select(tensor(new_labels), 0, targets_).array();
  return result;
}

Dataset Dataset::normalized(const Normalization& normalization) const {
  Dataset result = *this;
  result.normalization_ = normalization;
  if (normalization.mean.empty() && normalization.deviation.empty()) {
    return result;
  }
  const bool fits_in_f32 = byte_size(inputs_.dtype()) <= byte_size(DType::f32);
  const auto spread = [&](const std::vector<double>& values) {
    throw_unless(inputs_.dim() > 1 && std::ssize(values) == inputs_.shape()[1],
                 "normalized: ", values.size(),
                 " means or deviations do not fit samples of the shape ", sample_shape());
    Array sample = Array::empty(inputs_.shape().with(0, 1), fits_in_f32 ? DType::f32 : DType::f64,
                                sample_major_order(inputs_));
    sample.copy_from(
        tensor(values, Shape::filled(inputs_.dim(), 1).with(1, std::ssize(values))).array());
    return sample;
  };
  for (const double deviation : normalization.deviation) {
    throw_unless(deviation > 0, "normalized: a deviation must be positive, but one is ", deviation);
  }
  result.mean_ = spread(normalization.mean);
  result.deviation_ = spread(normalization.deviation);
  return result;
}

Batch Dataset::batch(std::span<const Index> positions, DType dtype,
                     const Augmentation& augmentation, RandomStream stream) const {
  const bool augments = augmentation.flip || augmentation.crop_padding != 0;
  throw_unless(
      !augments || inputs_.dim() == 4,
      "cropping and flipping need images [channels, height, width], but a sample's shape is ",
      sample_shape());
  throw_unless(augmentation.crop_padding >= 0, "crop_padding cannot be negative, but it is ",
               augmentation.crop_padding);
  const Index count = std::ssize(positions);
  const Array rows = Array::empty({count}, DType::i64);
  std::transform(positions.begin(), positions.end(), rows.data<Index>(),
                 [&](Index position) { return row_at(position); });

  const bool normalizes = !normalization_.mean.empty();
  const bool stays_positions = inputs_.dtype() == DType::i64 && !normalizes;  // for an embedding
  // Values far from zero would lose their digits if they were narrowed before they are centred.
  const DType wide = normalizes ? std::max(dtype, mean_.dtype()) : dtype;
  const Dims order = sample_major_order(inputs_);
  const Array inputs =
      Array::empty(inputs_.shape().with(0, count), stays_positions ? DType::i64 : wide, order);
  const Array brightest = Array::full({}, brightest_pixel, wide);
  const Index bytes = sample_bytes(inputs_);

  // Each task takes its samples all the way, while they are in its cache.
  parallel_chunks(
      count, pieces_in(bytes_per_task, bytes + 1), 3 * bytes, [&](Index first, Index size) {
        const Array part = inputs.slice(0, first, size);
        const Array raw = Array::empty(part.shape(), inputs_.dtype(), order);
        // Shuffled samples are far apart, so ask for them all before waiting for any.
        for (Index i = first; i < first + size; ++i) {
          const std::byte* sample = inputs_.data() + rows.data<Index>()[i] * bytes;
          for (Index at = 0; at < std::min(bytes, most_prefetched); at += pool::alignment) {
            __builtin_prefetch(sample + at);
          }
        }
        for (Index i = 0; i < size; ++i) {
          const std::byte* sample = inputs_.data() + rows.data<Index>()[first + i] * bytes;
          if (augments) {
            augment_image(inputs_, sample, raw.data() + i * bytes, augmentation,
                          stream.branch(first + i));
          } else {
            std::memcpy(raw.data() + i * bytes, sample, bytes);
          }
        }
        if (raw.dtype() == DType::u8) {
          apply_into(part, Arithmetic::divide, wide, {&raw, &brightest});
        } else {
          part.copy_from(raw);
        }
        if (normalizes) {
          apply_into(part, Arithmetic::subtract, wide, {&part, &mean_.array()});
          apply_into(part, Arithmetic::divide, wide, {&part, &deviation_.array()});
        }
      });
  const Tensor targets = index_select(targets_, 0, rows);
  return {stays_positions ? inputs : inputs.to(dtype),
          targets.to(has_labels() ? DType::i64 : dtype)};
}

std::vector<std::uint64_t> Dataset::input_hashes() const {
  std::vector<std::uint64_t> hashes(size());
  const Index bytes = sample_bytes(inputs_);
  parallel_chunks(size(), samples_per_task, bytes, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      hashes[i] = hash_bytes(inputs_.data() + (*rows_)[i] * bytes, bytes);
    }
  });
  return hashes;
}

std::uint64_t Dataset::fingerprint() const {
  const Shape shape = sample_shape();
  return hash_values(tensor({hash_values(tensor(input_hashes())), hash_values(targets()),
                             hash_values(tensor(shape)), hash_values(tensor(normalization_.mean)),
                             hash_values(tensor(normalization_.deviation))}));
}

}  // namespace gradus
