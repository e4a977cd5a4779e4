#include "gradus/train/batches.hpp"

#include <bit>

namespace gradus {
namespace {

// Entry `i` of a shuffle of 0 to count - 1, which needs no table. Each round mixes one half of the
// number's bits into the other, and so can be undone (a Feistel network): no two numbers meet.
// One that lands beyond the count goes round again.
Index shuffled(Index i, Index count, RandomStream stream) {
  constexpr int rounds = 8;
  constexpr unsigned least_half = 3;  // fewer bits mix badly
  const auto bits = static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(count)));
  const unsigned half = std::max(least_half, (bits + 1) / 2);
  const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
  auto number = static_cast<std::uint64_t>(i);
  do {
    for (int round = 0; round < rounds; ++round) {
      const std::uint64_t low = number & mask;
      const std::uint64_t noise = stream.branch(round).bits(static_cast<Index>(low)) & mask;
      number = (low << half) | ((number >> half) ^ noise);
    }
  } while (number >= static_cast<std::uint64_t>(count));
  return static_cast<Index>(number);
}

}  // namespace

Index steps_per_epoch(Index samples, Index batch_size) {
  throw_unless(batch_size > 0, "the batch size must be positive, but it is ", batch_size);
  if (samples <= batch_size) {
    return std::min<Index>(samples, 1);
  }
  return samples / batch_size + (samples % batch_size > 1 ? 1 : 0);
}

Batches::Batches(Dataset data, const BatchOptions& options)
    : data_(std::move(data)), options_(options) {
  if (options.is_random(data_) && !options.seed && !options.epoch) {
    options_.seed = next_random_stream().key;
    passes_ = std::make_shared<std::atomic<Index>>(0);
  }
  // The other branches of a seed belong to `manual_seed`.
  stream_ = RandomStream{options_.seed.value_or(0)}.branch(1).branch(options.epoch.value_or(0));
  if (options.shuffle && data_.is_in_memory()) {
    order_ = stream_.branch(0).permutation(data_.size());
  }
}

Batches::Iterator Batches::begin() const {
  const Index pass = passes_ != nullptr ? (*passes_)++ : 0;
  if (pass == 0) {
    return {this, 0};
  }
  BatchOptions later = options_;
  later.epoch = pass;
  return {this, 0, std::make_shared<const Batches>(data_, later)};
}

pool::Vector<Index> Batches::samples_of(Index position) const {
  throw_unless(position >= 0 && position < size(), "there is no batch ", position, " among the ",
               size());
  const Index first = position * options_.size;
  pool::Vector<Index> samples(position + 1 == size() ? data_.size() - first : options_.size);
  if (!order_.empty()) {
    std::copy_n(order_.begin() + first, samples.size(), samples.begin());
    return samples;
  }
  for (Index i = 0; i < std::ssize(samples); ++i) {
    samples[i] =
        options_.shuffle ? shuffled(first + i, data_.size(), stream_.branch(0)) : first + i;
  }
  return samples;
}

Batch Batches::operator[](Index position) const {
  return data_.batch(samples_of(position), options_.dtype, options_.augmentation,
                     stream_.branch(1 + position));
}

MultiBatch Batches::multi_batch(Index position) const {
  return data_.multi_batch(samples_of(position), options_.dtype, options_.augmentation,
                           stream_.branch(1 + position));
}

}  // namespace gradus
