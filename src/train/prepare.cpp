#include "gradus/train/prepare.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/math.hpp"
#include "gradus/train/batches.hpp"

namespace gradus {

// The hashes shuffle the rows, and bring duplicates together. Each class gives up its first rows.
Split hold_out(const Dataset& data, double fraction) {
  throw_unless(fraction > 0 && fraction < 1,
               "hold_out: the fraction must be between 0 and 1, but it is ", fraction);
  const std::vector<std::uint64_t> hashes = data.input_hashes();
  const Tensor targets = data.targets();
  const std::vector<Index> classes = data.has_labels() && targets.dim() == 1
                                         ? targets.to_vector<Index>()
                                         : std::vector<Index>(data.size());
  std::map<Index, double> owed;
  for (const Index label : classes) {
    owed[label] += fraction;
  }

  std::vector<Index> order(data.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](Index a, Index b) {
    return std::tie(hashes[a], classes[a]) < std::tie(hashes[b], classes[b]);
  });
  std::vector<bool> is_held(data.size());
  for (auto first = order.begin(); first != order.end();) {
    const auto end =
        std::find_if(first, order.end(), [&](Index row) { return hashes[row] != hashes[*first]; });
    const bool held = 2 * owed[classes[*first]] >= static_cast<double>(end - first);
    for (; first != end; ++first) {
      is_held[*first] = held;
      owed[classes[*first]] -= held ? 1 : 0;
    }
  }

  std::vector<Index> kept;
  std::vector<Index> held_out;
  for (Index row = 0; row < data.size(); ++row) {
    (is_held[row] ? held_out : kept).push_back(row);
  }
  throw_unless(!kept.empty() && !held_out.empty(), "hold_out: the ", data.size(),
               " rows are too few, or too much alike, to set ", fraction, " of them aside");
  return {data.subset(kept), data.subset(held_out)};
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
