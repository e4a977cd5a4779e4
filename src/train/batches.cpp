#include "gradus/train/batches.hpp"

#include "gradus/ops/create.hpp"

namespace gradus {

Index steps_per_epoch(Index samples, Index batch_size) {
  throw_unless(batch_size > 0, "the batch size must be positive, but it is ", batch_size);
  if (samples <= batch_size) {
    return std::min<Index>(samples, 1);
  }
  return samples / batch_size + (samples % batch_size > 1 ? 1 : 0);
}

// Branch 0 of a seed belongs to `manual_seed`.
Batches::Batches(Dataset data, const BatchOptions& options)
    : data_(std::move(data)),
      options_(options),
      stream_(RandomStream{options.seed}.branch(1).branch(options.epoch)),
      order_(options.shuffle ? stream_.branch(0).permutation(data_.size())
                             : arange(data_.size()).to_vector<Index>()) {}

Batch Batches::operator[](Index position) const {
  throw_unless(position >= 0 && position < size(), "there is no batch ", position, " among the ",
               size());
  const std::span<const Index> rest = std::span(order_).subspan(position * options_.size);
  return data_.batch(position + 1 == size() ? rest : rest.first(options_.size), options_.dtype,
                     options_.augmentation, stream_.branch(1 + position));
}

}  // namespace gradus
