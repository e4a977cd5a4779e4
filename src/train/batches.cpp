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

Batches::Batches(Dataset data, const BatchOptions& options)
    : data_(std::move(data)), options_(options) {
  if (options.is_random() && !options.seed && !options.epoch) {
    options_.seed = next_random_stream().key;
    passes_ = std::make_shared<std::atomic<Index>>(0);
  }
  // The other branches of a seed belong to `manual_seed`.
  stream_ = RandomStream{options_.seed.value_or(0)}.branch(1).branch(options.epoch.value_or(0));
  order_ = options.shuffle ? stream_.branch(0).permutation(data_.size())
                           : arange(data_.size()).to_vector<Index>();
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

Batch Batches::operator[](Index position) const {
  throw_unless(position >= 0 && position < size(), "there is no batch ", position, " among the ",
               size());
  const std::span<const Index> rest = std::span(order_).subspan(position * options_.size);
  return data_.batch(position + 1 == size() ? rest : rest.first(options_.size), options_.dtype,
                     options_.augmentation, stream_.branch(1 + position));
}

}  // namespace gradus
