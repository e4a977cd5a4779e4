#include "kernels/layer_norm.hpp"

#include "kernels/reduce.hpp"
#include "kernels/simd/maps.hpp"

namespace gradus::kernels {
namespace {

// Far from zero, the rounding of a mean can be all of a row's spread. So a row is measured from
// one of its own values: the middle one of three, which is seldom an outlier.
template <class T>
T origin_of(const T* row, Index columns) {
  const T first = row[0];
  const T last = row[columns - 1];
  return std::max(std::min(first, last), std::min(std::max(first, last), row[columns / 2]));
}

template <class T, class Sum>
[[gnu::flatten]] void normalize_rows(const LayerNorm<T> job, Index first, Index end, Sum sum) {
  const Index columns = job.columns;
  const auto size = static_cast<T>(columns);
  const T eps = std::max(job.eps, std::numeric_limits<T>::min());
  for (Index row = first; row < end; ++row) {
    const T* x = job.x + row * columns;
    auto out = vector(job.y + row * columns, columns);
    out = vector(x, columns) - origin_of(x, columns);
    const T mean = sum(out) / size;  // Eigen's sums depend on alignment, and y's is ours
    const T inverse_deviation = 1 / std::sqrt(sum((out - mean).square()) / size + eps);
    out =
        (out - mean) * inverse_deviation * vector(job.weight, columns) + vector(job.bias, columns);
    job.moments[2 * row] = mean;
    job.moments[2 * row + 1] = inverse_deviation;
  }
}

// With g = dy weight and x̂ the normalised row: dx = (g - mean of g - x̂ mean of g x̂) / deviation.
template <class T, class Sum>
[[gnu::flatten]] void backward_of_rows(const LayerNormBackward<T> job, Index first, Index end,
                                       T* weight_sums, T* bias_sums, Sum sum) {
  const Index columns = job.columns;
  const auto size = static_cast<T>(columns);
  auto weight_sum = vector(weight_sums, columns).setZero();
  auto bias_sum = vector(bias_sums, columns).setZero();
  for (Index row = first; row < end; ++row) {
    const T* x = job.x + row * columns;
    const T inverse_deviation = job.moments[2 * row + 1];
    const auto normalized =
        (vector(x, columns) - origin_of(x, columns) - job.moments[2 * row]) * inverse_deviation;
    const auto gradient = vector(job.dy + row * columns, columns);
    const auto g = gradient * vector(job.weight, columns);
    weight_sum += gradient * normalized;
    bias_sum += gradient;
    vector(job.dx + row * columns, columns) =
        (g - sum(g) / size - normalized * (sum(g * normalized) / size)) * inverse_deviation;
  }
}

}  // namespace

template <class T>
template <Isa>
void LayerNorm<T>::run() const {
  resources.parallel_chunks(
      rows, rows_per_task(columns), 5 * columns, [&](Index first, Index count) {
        with_row_sum(columns, [&](auto sum) { normalize_rows(*this, first, first + count, sum); });
      });
}

template <class T>
template <Isa isa>
void LayerNormBackward<T>::run() const {
  const Index block = std::max<Index>(16, rows_per_task(columns));
  const Index blocks = pieces_in(rows, block);
  const Scratch<T> weight_sums(blocks * columns);
  const Scratch<T> bias_sums(blocks * columns);
  parallel_chunks(rows, block, 8 * columns, [&](Index first, Index count) {
    const Index at = first / block * columns;
    with_row_sum(columns, [&](auto sum) {
      backward_of_rows(*this, first, first + count, &weight_sums[at], &bias_sums[at], sum);
    });
  });
  Reduce<T>{Fold::sum, 1, blocks, columns, weight_sums.data(), dweight}.template run<isa>();
  Reduce<T>{Fold::sum, 1, blocks, columns, bias_sums.data(), dbias}.template run<isa>();
}

GRADUS_EMIT_FOR_FLOATS(LayerNorm);
GRADUS_EMIT_FOR_FLOATS(LayerNormBackward);

}  // namespace gradus::kernels
