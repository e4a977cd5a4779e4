// Rows are often shorter than a packet, so exp and log run over a whole block of rows at once.
#include "kernels/softmax.hpp"

#include "kernels/simd/maps.hpp"

namespace gradus::kernels {

template <class T>
template <Isa>
void Softmax<T>::run() const {
  resources.parallel_chunks(rows, rows_per_task(columns), 8 * columns,
                            [&](Index first, Index count) {
                              const Index size = count * columns;
                              const auto in = matrix(x + first * columns, count, columns);
                              auto out = matrix(y + first * columns, count, columns);
                              const Scratch<T> powers(size, resources);
                              const Scratch<T> totals(count, resources);

                              // With its largest value taken off, no row overflows.
                              for (Index r = 0; r < count; ++r) {
                                out.row(r) = in.row(r) - in.row(r).maxCoeff();
                              }
                              assign_exp(vector(powers.data(), size), vector(out.data(), size));
                              const auto power = matrix(powers.data(), count, columns);
                              auto total = vector(totals.data(), count);
                              with_row_sum(columns, [&](auto sum) {
                                for (Index r = 0; r < count; ++r) {
                                  total[r] = sum(power.row(r));
                                }
                              });
                              if (logarithm) {
                                total = total.log();
                                out.colwise() -= total.transpose();
                              } else {
                                out = power.colwise() / total.transpose();
                              }
                            });
}

template <class T>
template <Isa>
void SoftmaxBackward<T>::run() const {
  parallel_chunks(rows, rows_per_task(columns), 6 * columns, [&](Index first, Index count) {
    const auto result = matrix(y + first * columns, count, columns);
    const auto gradient = matrix(dy + first * columns, count, columns);
    auto out = matrix(dx + first * columns, count, columns);
    if (logarithm) {
      assign_exp(vector(out.data(), out.size()), vector(result.data(), out.size()));
    }
    const Scratch<T> totals(count);
    with_row_sum(columns, [&](auto sum) {
      for (Index r = 0; r < count; ++r) {
        totals[r] = logarithm ? sum(gradient.row(r)) : sum(gradient.row(r) * result.row(r));
      }
    });
    for (Index r = 0; r < count; ++r) {
      if (logarithm) {
        out.row(r) = gradient.row(r) - out.row(r) * totals[r];
      } else {
        out.row(r) = result.row(r) * (gradient.row(r) - totals[r]);
      }
    }
  });
}

GRADUS_EMIT_FOR_FLOATS(Softmax);
GRADUS_EMIT_FOR_FLOATS(SoftmaxBackward);

}  // namespace gradus::kernels
