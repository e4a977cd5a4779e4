#include <limits>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/math.hpp"
#include "gradus/train/batches.hpp"
#include "gradus/train/prepare.hpp"
#include "train/rounding_noise.hpp"

namespace gradus {

Normalization fit_normalization(const Dataset& data) {
  throw_unless(data.size() > 0 && !data.sample_shape().empty(),
               "fit_normalization: there are no features to measure");
  const Index channels = data.sample_shape()[0];
  const auto by_channel = [&](const Tensor& inputs) {
    return inputs.to(DType::f64).reshape({inputs.size(0), channels, -1});
  };
  const Batches batches(data.normalized({}), {.shuffle = false, .epoch = 0, .dtype = DType::f64});
  // Distances from a first value stay small, so the sums lose no digits.
  const Tensor origin = by_channel(batches.multi_batch(0).inputs[0])[0].slice(1, 0, 1);
  Tensor sum = zeros({channels}, DType::f64);
  Tensor squares = zeros({channels}, DType::f64);
  Index count = 0;
  for (Index i = 0; i < batches.size(); ++i) {
    const Tensor distance = by_channel(batches.multi_batch(i).inputs[0]) - origin;
    count += distance.size(0) * distance.size(2);
    sum += distance.sum({0, 2});
    squares += square(distance).sum({0, 2});
  }
  const Tensor variance = squares / count - square(sum / count);
  const Tensor mean = origin.squeeze(1) + sum / count;
  const Tensor varies = variance > square(rounding_noise(data.input_dtype()) * mean);
  return {
      mean.to_vector<double>(),
      where(varies, sqrt(variance), std::numeric_limits<double>::infinity()).to_vector<double>()};
}

}  // namespace gradus
