#include "gradus/train/dataset.hpp"

#include <numeric>

#include "gradus/ops/create.hpp"
#include "gradus/ops/indexing.hpp"
#include "gradus/ops/join.hpp"
#include "train/gather.hpp"
#include "train/scoped_seed.hpp"

namespace gradus {
namespace {

constexpr Index samples_per_reading = 128;  // where a source is read from end to end
constexpr Index samples_fingerprinted = 16;

// Such as "f32 [8, 3], i64 [8]".
std::string describe(const TensorList& tensors) {
  std::string text;
  for (const Tensor& one : tensors) {
    text += concat_text(text.empty() ? "" : ", ", one.dtype(), " ", one.shape());
  }
  return text.empty() ? "none" : text;
}

std::string describe(const MultiBatch& samples) {
  return concat_text("the inputs are ", describe(samples.inputs), " and the targets ",
                     describe(samples.targets));
}

bool all_have_rows(const TensorList& tensors, Index rows) {
  return !tensors.empty() && std::all_of(tensors.begin(), tensors.end(), [&](const Tensor& one) {
    return one.dim() > 0 && one.size(0) == rows;
  });
}

// Their sizes may differ, as those of sequences do that are padded a batch at a time.
bool are_alike(const TensorList& these, const TensorList& those) {
  return std::equal(these.begin(), these.end(), those.begin(), those.end(),
                    [](const Tensor& a, const Tensor& b) {
                      return a.dtype() == b.dtype() && a.dim() == b.dim();
                    });
}

// With no history, and with each sample in one dense block.
MultiBatch laid_out(MultiBatch samples) {
  for (Tensor& input : samples.inputs) {
    input = input.array().in_order(sample_major_order(input.array()));
  }
  for (Tensor& target : samples.targets) {
    target = target.array().contiguous();
  }
  return samples;
}

MultiBatch read(const BatchSource& source, std::span<const Index> rows, RandomStream stream) {
  const ScopedSeed seed(stream.bits(-1));  // the other entries are for augmentation
  MultiBatch samples = source(rows);
  if (!all_have_rows(samples.inputs, std::ssize(rows)) ||
      !all_have_rows(samples.targets, std::ssize(rows))) {
    throw_error("Dataset: the source must give inputs and targets whose first axis has the ",
                std::ssize(rows), " rows asked for, but ", describe(samples));
  }
  return laid_out(std::move(samples));
}

}  // namespace

Dataset::Dataset(const Tensor& inputs, const Tensor& targets)
    : Dataset(TensorList(inputs), TensorList(targets)) {}

Dataset::Dataset(const TensorList& inputs, const TensorList& targets)
    : size_(!inputs.empty() && inputs[0].dim() > 0 ? inputs[0].size(0) : 0) {
  if (!all_have_rows(inputs, size_) || !all_have_rows(targets, size_)) {
    throw_error("Dataset: the first axis counts the samples, and must agree, but ",
                describe({inputs, targets}));
  }
  store_ = std::make_shared<const Store>(Store{laid_out({inputs, targets})});
}

Dataset::Dataset(Index size, BatchSource source) : size_(size) {
  throw_unless(size > 0, "Dataset: a source's size must be positive, but it is ", size);
  const Index first_row = 0;
  MultiBatch first = read(source, {&first_row, 1}, {});
  for (Tensor& target : first.targets) {
    target = target.clone();  // `relabeled` reads it, and the source may use its memory again
  }
  store_ = std::make_shared<const Store>(Store{std::move(first), std::move(source)});
}

Index Dataset::row_at(Index position) const {
  throw_unless(position >= 0 && position < size(), "Dataset: there is no sample ", position,
               " among its ", size());
  return rows_ != nullptr ? (*rows_)[position] : position;
}

// Whatever reads samples does it through this. From here on, a source's are in memory too.
Dataset::Found Dataset::find(std::span<const Index> positions, RandomStream stream) const {
  const Array rows = Array::empty({std::ssize(positions)}, DType::i64);
  const std::span<Index> numbers(rows.data<Index>(), positions.size());
  std::transform(positions.begin(), positions.end(), numbers.begin(),
                 [&](Index position) { return row_at(position); });
  const MultiBatch& stored = store_->samples;
  if (is_in_memory() || positions.empty()) {
    return {{store_, &stored}, rows};
  }
  MultiBatch samples = read(store_->source, numbers, stream);
  if (!are_alike(samples.inputs, stored.inputs) || !are_alike(samples.targets, stored.targets)) {
    throw_error("Dataset: a source's batches must agree in their types and numbers of axes, but ",
                describe(samples), ", while for its first sample ", describe(stored));
  }
  std::iota(numbers.begin(), numbers.end(), 0);
  return {pool::make_shared<MultiBatch>(std::move(samples)), rows};
}

// The stretches cover all samples, in order. There is always one, even if it is empty.
void Dataset::for_each_stretch(const std::function<void(const Found&)>& visit) const {
  const Index most = is_in_memory() ? size() : samples_per_reading;
  Index first = 0;
  do {
    std::vector<Index> positions(std::min(most, size() - first));
    std::iota(positions.begin(), positions.end(), first);
    visit(find(positions, RandomStream().branch(first)));
    first += most;
  } while (first < size());
}

bool Dataset::is_copy_of(const Dataset& other) const {
  return store_ == other.store_ && rows_ == other.rows_ && normalization_ == other.normalization_;
}

Tensor Dataset::targets(Index which) const {
  throw_unless(which >= 0 && which < target_count(), "Dataset: there is no target ", which,
               " among its ", target_count());
  std::vector<Tensor> parts;
  for_each_stretch([&](const Found& found) {
    parts.push_back(index_select(found.samples->targets[which], 0, found.rows));
  });
  return parts.size() == 1 ? parts[0] : cat(parts);
}

Dataset Dataset::subset(std::span<const Index> positions) const {
  std::vector<Index> rows;
  rows.reserve(positions.size());
  for (const Index position : positions) {
    rows.push_back(row_at(position));
  }
  Dataset part = *this;
  part.size_ = std::ssize(rows);
  part.rows_ = std::make_shared<const std::vector<Index>>(std::move(rows));
  return part;
}

Dataset Dataset::relabeled(std::span<const Index> new_labels) const {
  const auto relabel = [labels = tensor(new_labels)](MultiBatch samples) {
    samples.targets.at(0) = index_select(labels, 0, samples.targets.at(0));
    return samples;
  };
  Store store{relabel(store_->samples)};
  if (!is_in_memory()) {
    store.source = [relabel, before = store_](std::span<const Index> rows) {
      return relabel(before->source(rows));
    };
  }
  Dataset result = *this;
  result.store_ = std::make_shared<const Store>(std::move(store));
  return result;
}

Dataset Dataset::normalized(const Normalization& normalization) const {
  Dataset result = *this;
  result.normalization_ = normalization;
  result.mean_ = result.deviation_ = Tensor();
  if (normalization.mean.empty() && normalization.deviation.empty()) {
    return result;
  }
  const Array& inputs = store_->samples.inputs[0].array();
  const bool fits_in_f32 = byte_size(inputs.dtype()) <= byte_size(DType::f32);
  const auto spread = [&](const std::vector<double>& values) {
    throw_unless(inputs.dim() > 1 && std::ssize(values) == inputs.shape()[1],
                 "normalized: ", values.size(),
                 " means or deviations do not fit samples of the shape ", sample_shape());
    const Shape channels = Shape::filled(inputs.dim(), 1).with(1, std::ssize(values));
    // A whole sample is quicker to apply, but a source's may differ in size.
    Array sample = Array::empty(is_in_memory() ? inputs.shape().with(0, 1) : channels,
                                fits_in_f32 ? DType::f32 : DType::f64, sample_major_order(inputs));
    sample.copy_from(tensor(values, channels).array());
    return sample;
  };
  for (const double deviation : normalization.deviation) {
    throw_unless(deviation > 0, "normalized: a deviation must be positive, but one is ", deviation);
  }
  result.mean_ = spread(normalization.mean);
  result.deviation_ = spread(normalization.deviation);
  return result;
}

MultiBatch Dataset::multi_batch(std::span<const Index> positions, DType dtype,
                                const Augmentation& augmentation, RandomStream stream) const {
  const auto [samples, rows] = find(positions, stream);
  MultiBatch batch;
  InputChanges changes{augmentation, stream, mean_, deviation_};
  for (const Tensor& input : samples->inputs) {
    batch.inputs.push_back(gather_inputs(input.array(), rows, dtype, changes));
    changes = {};  // they are for the first alone
  }
  for (const Tensor& target : samples->targets) {
    batch.targets.push_back(
        index_select(target, 0, rows).to(is_floating(target.dtype()) ? dtype : DType::i64));
  }
  return batch;
}

Batch Dataset::batch(std::span<const Index> positions, DType dtype,
                     const Augmentation& augmentation, RandomStream stream) const {
  throw_unless(input_count() == 1 && target_count() == 1,
               "a Batch holds one input and one target, but the data set has ", input_count(),
               " and ", target_count(), "; ask for a multi_batch");
  const MultiBatch gathered = multi_batch(positions, dtype, augmentation, stream);
  return {gathered.inputs[0], gathered.targets[0]};
}

std::vector<std::uint64_t> Dataset::input_hashes() const {
  std::vector<std::uint64_t> hashes(size());
  std::span<std::uint64_t> rest = hashes;
  for_each_stretch([&](const Found& found) {
    for (const Tensor& input : found.samples->inputs) {
      hash_rows(input.array(), found.rows, rest);
    }
    rest = rest.subspan(found.rows.numel());
  });
  return hashes;
}

std::uint64_t Dataset::fingerprint() const {
  const auto hash_all = [](const Dataset& data) {
    const Shape shape = data.sample_shape();
    std::vector<std::uint64_t> hashes{hash_values(tensor(data.input_hashes()))};
    for (Index which = 0; which < data.target_count(); ++which) {
      hashes.push_back(hash_values(data.targets(which)));
    }
    hashes.push_back(hash_values(tensor(shape)));
    hashes.push_back(hash_values(tensor(data.normalization_.mean)));
    hashes.push_back(hash_values(tensor(data.normalization_.deviation)));
    return hash_values(tensor(hashes));
  };
  if (is_in_memory()) {
    return hash_all(*this);
  }
  std::vector<Index> spread(std::min(size(), samples_fingerprinted));
  for (Index i = 1; i < std::ssize(spread); ++i) {
    spread[i] = size() - 1 - (i - 1) * ((size() - 1) / (std::ssize(spread) - 1));
  }
  const Dataset some = subset(spread);
  const std::uint64_t hash = hash_all(some);
  throw_unless(
      hash == hash_all(some),
      "Dataset: the source gives other samples each time for the same rows, so no run on "
      "it could be resumed or shared; take its random numbers from randn, rand or randint");
  return hash + size();
}

}  // namespace gradus
