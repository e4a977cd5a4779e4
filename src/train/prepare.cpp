#include "gradus/train/prepare.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/math.hpp"
#include "gradus/train/batches.hpp"

namespace gradus {

// The hashes shuffle the rows, and bring duplicates together. Each class gives up its first rows.
SplitPositions hold_out(std::span<const std::uint64_t> hashes, std::span<const Index> classes,
                        double fraction) {
  throw_unless(fraction > 0 && fraction < 1,
               "hold_out: the fraction must be between 0 and 1, but it is ", fraction);
  throw_unless(hashes.size() == classes.size(), "hold_out: there are ", hashes.size(),
               " hashes, but ", classes.size(), " classes");
  struct Row {
    std::uint64_t hash;
    Index label;
    Index position;
  };
  std::vector<Row> order;
  std::map<Index, double> owed;
  for (Index i = 0; i < std::ssize(hashes); ++i) {
    order.push_back({hashes[i], classes[i], i});
    owed[classes[i]] += fraction;
  }
  std::sort(order.begin(), order.end(), [](const Row& a, const Row& b) {
    return std::tie(a.hash, a.label) < std::tie(b.hash, b.label);
  });

  std::vector<bool> is_held(order.size());
  for (auto first = order.begin(); first != order.end();) {
    const auto end =
        std::find_if(first, order.end(), [&](const Row& row) { return row.hash != first->hash; });
    const bool held = 2 * owed[first->label] >= static_cast<double>(end - first);
    for (; held && first != end; ++first) {
      is_held[first->position] = true;
      owed[first->label] -= 1;
    }
    first = end;
  }

  SplitPositions split;
  for (Index i = 0; i < std::ssize(order); ++i) {
    (is_held[i] ? split.held_out : split.kept).push_back(i);
  }
  if (split.held_out.empty() && owed.size() > 1) {  // no class alone is large enough to give a row
    return hold_out(hashes, std::vector<Index>(hashes.size()), fraction);
  }
  throw_unless(!split.kept.empty() && !split.held_out.empty(), "hold_out: the ", order.size(),
               " rows are too few, or too much alike, to set ", fraction, " of them aside");
  return split;
}

Split hold_out(const Dataset& data, double fraction) {
  const Tensor targets = data.targets();
  const std::vector<Index> classes = data.has_labels() && targets.dim() == 1
                                         ? targets.to_vector<Index>()
                                         : std::vector<Index>(data.size());
  const SplitPositions split = hold_out(data.input_hashes(), classes, fraction);
  return {data.subset(split.kept), data.subset(split.held_out)};
}

Normalization fit_normalization(const Dataset& data) {
  throw_unless(data.size() > 0 && !data.sample_shape().empty(),
               "fit_normalization: there are no features to measure");
  const Index channels = data.sample_shape()[0];
  const auto by_channel = [&](const Tensor& inputs) {
    return inputs.to(DType::f64).reshape({inputs.size(0), channels, -1});
  };
  const Batches batches(data.normalized({}), {.shuffle = false, .dtype = DType::f64});
  // Distances from a first value stay small, so the sums lose no digits.
  const Tensor origin = by_channel(batches[0].inputs)[0].slice(1, 0, 1);
  Tensor sum = zeros({channels}, DType::f64);
  Tensor squares = zeros({channels}, DType::f64);
  for (const Batch& batch : batches) {
    const Tensor distance = by_channel(batch.inputs) - origin;
    sum += distance.sum({0, 2});
    squares += square(distance).sum({0, 2});
  }
  const Index count = data.size() * data.sample_shape().without(0).product();
  const Tensor variance = squares / count - square(sum / count);
  return {(origin.squeeze(1) + sum / count).to_vector<double>(),
          where(variance > 0, sqrt(variance), 1).to_vector<double>()};
}

}  // namespace gradus
