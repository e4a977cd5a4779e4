#include "kernels/matmul.hpp"

#include "kernels/simd/product.hpp"

namespace gradus::kernels {

template <class T>
template <Isa>
void Matmul<T>::run() const {
  multiply({rows, depth, columns}, Operand<T, Stride>{a.data, {a.row_stride}, {a.column_stride}}, b,
           Output<T>{.data = out, .stride = columns, .bias = bias, .relu = relu});
}

template <class T>
template <Isa>
void Transpose<T>::run() const {
  constexpr Index side = 64;  // a square that stays in the first-level cache
  const Index down = pieces_in(rows, side);
  const Index across = pieces_in(columns, side);
  const Index cost = 2 * std::min(side, rows) * std::min(side, columns);
  parallel_chunks(
      batch * down * across, rows_per_task(cost / 2), cost, [&](Index first, Index count) {
        for (Index square = first; square < first + count; ++square) {
          const Index start = square / (down * across) * rows * columns;
          const Index column = square / down % across * side;
          const Index row = square % down * side;
          transpose(in + start + row * columns + column, columns, std::min(side, rows - row),
                    std::min(side, columns - column), out + start + column * rows + row, rows);
        }
      });
}

GRADUS_EMIT_FOR_FLOATS(Matmul);
GRADUS_EMIT_FOR_FLOATS(Transpose);

}  // namespace gradus::kernels
