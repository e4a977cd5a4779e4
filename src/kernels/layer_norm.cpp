#include "kernels/layer_norm.hpp"

#include "kernels/reduce.hpp"
#include "kernels/simd/maps.hpp"

namespace gradus::kernels {

template <class T>
template <Isa>
void LayerNorm<T>::run() const {
  parallel_chunks(rows, rows_per_task(columns), 5 * columns, [&](Index first, Index count) {
    for (Index row = first; row < first + count; ++row) {
      auto out = vector(y + row * columns, columns);
      out =
          vector(x + row * columns, columns);  // Eigen's sums depend on alignment, and y's is ours
      const T mean = out.mean();
      const T inverse_deviation = 1 / std::sqrt((out - mean).square().mean() + eps);
      out = (out - mean) * inverse_deviation * vector(weight, columns) + vector(bias, columns);
      moments[2 * row] = mean;
      moments[2 * row + 1] = inverse_deviation;
    }
  });
}

// With g = dy weight and x̂ the normalised row: dx = (g - mean of g - x̂ mean of g x̂) / deviation.
template <class T>
template <Isa isa>
void LayerNormBackward<T>::run() const {
  const Index block = std::max<Index>(16, rows_per_task(columns));
  const Index blocks = pieces_in(rows, block);
  const Scratch<T> weight_sums(blocks * columns);
  const Scratch<T> bias_sums(blocks * columns);
  parallel_chunks(rows, block, 8 * columns, [&](Index first, Index count) {
    auto weight_sum = vector(&weight_sums[first / block * columns], columns).setZero();
    auto bias_sum = vector(&bias_sums[first / block * columns], columns).setZero();
    for (Index row = first; row < first + count; ++row) {
      const T inverse_deviation = moments[2 * row + 1];
      const auto normalized =
          (vector(x + row * columns, columns) - moments[2 * row]) * inverse_deviation;
      const auto gradient = vector(dy + row * columns, columns);
      const auto g = gradient * vector(weight, columns);
      weight_sum += gradient * normalized;
      bias_sum += gradient;
      vector(dx + row * columns, columns) =
          (g - g.mean() - normalized * (g * normalized).mean()) * inverse_deviation;
    }
  });
  Reduce<T>{Fold::sum, 1, blocks, columns, weight_sums.data(), dweight}.template run<isa>();
  Reduce<T>{Fold::sum, 1, blocks, columns, bias_sums.data(), dbias}.template run<isa>();
}

GRADUS_EMIT_FOR_FLOATS(LayerNorm);
GRADUS_EMIT_FOR_FLOATS(LayerNormBackward);

}  // namespace gradus::kernels
