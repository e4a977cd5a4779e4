#include "train/gather.hpp"

#include <cstring>

#include "array/map.hpp"
#include "gradus/runtime/parallel.hpp"
#include "train/augment.hpp"

namespace gradus {
namespace {

constexpr double brightest_pixel = 255;
constexpr Index samples_per_task = 16;
constexpr Index bytes_per_task = 12'000;
constexpr Index most_prefetched = 1024;  // bytes of a sample; the processor sees the rest coming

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

}  // namespace

Dims sample_major_order(const Array& array) {
  Dims order{0};
  for (const Index axis : array.memory_order()) {
    if (axis != 0) {
      order.push_back(axis);
    }
  }
  return order;
}

Tensor gather_inputs(const Array& stored, const Array& rows, DType dtype,
                     const InputChanges& changes) {
  const Augmentation& augmentation = changes.augmentation;
  const bool augments = augmentation.flip || augmentation.crop_padding != 0;
  throw_unless(
      !augments || stored.dim() == 4,
      "cropping and flipping need images [channels, height, width], but a sample's shape is ",
      stored.shape().without(0));
  throw_unless(augmentation.crop_padding >= 0, "crop_padding cannot be negative, but it is ",
               augmentation.crop_padding);
  const Index count = rows.numel();
  const bool normalizes = changes.mean.defined();
  const bool stays_positions = stored.dtype() == DType::i64 && !normalizes;  // for an embedding
  // Values far from zero would lose their digits if they were narrowed before they are centred.
  const DType wide = normalizes ? std::max(dtype, changes.mean.dtype()) : dtype;
  const Dims order = sample_major_order(stored);
  const Array inputs =
      Array::empty(stored.shape().with(0, count), stays_positions ? DType::i64 : wide, order);
  const Array brightest = Array::full({}, brightest_pixel, wide);
  const Index bytes = sample_bytes(stored);

  // Each task takes its samples all the way, while they are in its cache.
  parallel_chunks(
      count, pieces_in(bytes_per_task, bytes + 1), 3 * bytes, [&](Index first, Index size) {
        const Array part = inputs.slice(0, first, size);
        const Array raw = Array::empty(part.shape(), stored.dtype(), order);
        // Shuffled samples are far apart, so ask for them all before waiting for any.
        for (Index i = first; i < first + size; ++i) {
          const std::byte* sample = stored.data() + rows.data<Index>()[i] * bytes;
          for (Index at = 0; at < std::min(bytes, most_prefetched); at += pool::alignment) {
            __builtin_prefetch(sample + at);
          }
        }
        for (Index i = 0; i < size; ++i) {
          const std::byte* sample = stored.data() + rows.data<Index>()[first + i] * bytes;
          if (augments) {
            augment_image(stored, sample, raw.data() + i * bytes, augmentation,
                          changes.stream.branch(first + i));
          } else {
            std::memcpy(raw.data() + i * bytes, sample, bytes);
          }
        }
        if (raw.dtype() == DType::u8) {
          map_into(part, Arithmetic::divide, wide, {&raw, &brightest});
        } else {
          part.copy_from(raw);
        }
        if (normalizes) {
          map_into(part, Arithmetic::subtract, wide, {&part, &changes.mean.array()});
          map_into(part, Arithmetic::divide, wide, {&part, &changes.deviation.array()});
        }
      });
  return stays_positions ? inputs : inputs.to(dtype);
}

void hash_rows(const Array& stored, const Array& rows, std::span<std::uint64_t> hashes) {
  constexpr std::uint64_t earlier_factor = 1'000'003;  // so that (a, b) is not (b, a)
  const Index bytes = sample_bytes(stored);
  parallel_chunks(rows.numel(), samples_per_task, bytes, [&](Index first, Index count) {
    for (Index i = first; i < first + count; ++i) {
      hashes[i] = earlier_factor * hashes[i] +
                  hash_bytes(stored.data() + rows.data<Index>()[i] * bytes, bytes);
    }
  });
}

std::uint64_t hash_values(const Tensor& values) {
  const Array array = values.array().contiguous();
  return hash_bytes(array.data(), array.numel() * byte_size(array.dtype()));
}

}  // namespace gradus
