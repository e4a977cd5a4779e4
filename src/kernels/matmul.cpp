#include "kernels/matmul.hpp"

#include "kernels/simd/product.hpp"

namespace gradus::kernels {

namespace {

// A product that is deeper than it is tall is cut along the depth. Each thread then reads only its
// own rows of B: for a weight, those whose gradient it computes and whose update it makes.
Index depth_parts(Index rows, Index depth, Index columns) {
  constexpr Index least_part = 128;
  constexpr Index least_products = 1 << 20;
  if (depth < 2 * std::max(rows, least_part) || rows * depth * columns < least_products) {
    return 1;
  }
  return rows * columns <= 4096 && depth >= 32 * least_part ? 16 : 2;
}

// The same with a single column, which would leave most lanes idle, is a single row.
template <class T>
Matmul<T> transposed(const Matmul<T>& job) {
  return {job.columns,
          job.depth,
          job.rows,
          {job.b.data, job.b.column_stride, job.b.row_stride},
          {job.a.data, job.a.column_stride, job.a.row_stride},
          job.out,
          nullptr,
          false,
          job.resources};
}

}  // namespace

template <class T>
template <Isa isa>
void Matmul<T>::run() const {
  if (columns == 1 && rows >= lanes<T> && bias == nullptr && !relu) {
    return transposed(*this).template run<isa>();
  }
  const Operand<T, Stride> left{a.data, {a.row_stride}, {a.column_stride}};
  const Output<T> output{.data = out, .stride = columns, .bias = bias, .relu = relu};
  const Index parts = depth_parts(rows, depth, columns);
  if (parts == 1) {
    return multiply({rows, depth, columns}, left, b, output, resources);
  }

  const ProductTasks<T> tasks({rows, depth / parts, columns}, resources);
  const Index stride = padded<T>(columns);
  const Scratch<T> partial(parts * rows * stride, resources);
  resources.parallel_for(parts * tasks.count(), tasks.cost(), [&](Index task) {
    const Index part = task / tasks.count();
    tasks.run(task % tasks.count(), Span{0, depth}.part(part, parts), left, b,
              Output<T>{&partial[part * rows * stride], stride});
  });
  resources.parallel_chunks(rows, rows_per_task(columns), (parts + 1) * columns,
                            [&](Index first, Index count) {
                              for (Index row = first; row < first + count; ++row) {
                                for_each_packet<T>(columns, [&](Index column, Index valid) {
                                  Packet<T> sum{};
                                  for (Index part = 0; part < parts; ++part) {
                                    sum += load(&partial[(part * rows + row) * stride + column]);
                                  }
                                  output(row, column, sum, valid);
                                });
                              }
                            });
}

// A task computes one panel of columns from the diagonal down, and mirrors it. Long and short
// panels alternate, so that threads get equal shares.
template <class T>
template <Isa>
void SymmetricProduct<T>::run() const {
  const Index panels = pieces_in(size, panel_width<T>);
  const Resources resources;
  resources.parallel_for(
      panels, size * depth * panel_width<T> / 2 / products_per_cost, [&](Index task) {
        const Index first = (task % 2 == 0 ? task / 2 : panels - 1 - task / 2) * panel_width<T>;
        const Index width = std::min(panel_width<T>, size - first);
        const Operand<T, Stride> rows{
            a.data + first * a.row_stride, {a.row_stride}, {a.column_stride}};
        const StridedMatrix<T> columns{b.data + first * b.column_stride, b.row_stride,
                                       b.column_stride};
        T* corner = out + first * size + first;
        multiply_band(rows, {0, size - first}, {0, depth}, columns, {0, width},
                      Output<T>{corner, size}, resources);
        if (first + width < size) {
          transpose(corner + width * size, size, size - first - width, width, corner + width, size);
        }
      });
}

template <class T>
template <Isa>
void Transpose<T>::run() const {
  transpose(in, in_stride, rows, columns, out, out_stride);
}

GRADUS_EMIT_FOR_FLOATS(Matmul);
GRADUS_EMIT_FOR_FLOATS(SymmetricProduct);
GRADUS_EMIT_FOR_FLOATS(Transpose);

}  // namespace gradus::kernels
