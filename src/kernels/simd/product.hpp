#pragma once

#include "kernels/matmul.hpp"
#include "kernels/simd/tile.hpp"

// A whole matrix product, from tiles. A task is one panel of B against a band of A's rows. It walks
// the depth in blocks, so that the block of B stays in the first-level cache while A streams past.
// B is copied only where its layout or its reuse calls for it; A never is.
namespace gradus::kernels {
inline namespace GRADUS_KERNEL_ISA {

inline constexpr Index depth_block = 256;
inline constexpr Index tallest_band = 384;
inline constexpr Index band_multiple = 24;       // of every tile's height
inline constexpr Index rows_worth_packing = 48;  // fewer do not repay a copy of B

// Where a product goes, and what is done to it on the way.
template <class T>
struct Output {
  T* data;
  Index stride;
  const T* bias = nullptr;
  bool accumulate = false;
  bool relu = false;

  [[gnu::always_inline]] void operator()(Index row, Index column, Packet<T> sum,
                                         Index count) const {
    T* place = data + row * stride + column;
    if (accumulate) {
      sum += load(place, count);
    }
    if (bias != nullptr) {
      sum += load(bias + column, count);
    }
    store(place, relu ? rectify(sum) : sum, count);
  }
};

// The block of B at `depth` and `columns` as a panel: in place if possible, else in `buffer`.
template <class T>
Panel<T> make_panel(const StridedMatrix<T>& b, Span depth, Span columns, bool reused, T* buffer) {
  const T* corner = b.data + depth.first * b.row_stride + columns.first * b.column_stride;
  const Index width = columns.size();
  const Index stride = padded<T>(width);
  if (b.column_stride == 1 && width == stride && (!reused || b.row_stride == stride)) {
    return {corner, b.row_stride, width};
  }
  if (b.column_stride == 1) {
    for (Index k = 0; k < depth.size(); ++k) {
      for_each_packet<T>(width, [&](Index c, Index count) {
        store(buffer + k * stride + c, load(corner + k * b.row_stride + c, count));
      });
    }
    return {buffer, stride, width};
  }
  for (Index k = 0; width < stride && k < depth.size(); ++k) {
    store(buffer + (k + 1) * stride - lanes<T>, Packet<T>{});  // the lanes past the last column
  }
  if (b.row_stride == 1) {
    transpose(corner, b.column_stride, width, depth.size(), buffer, stride);
  } else {
    for (Index k = 0; k < depth.size(); ++k) {
      for (Index c = 0; c < width; ++c) {
        buffer[k * stride + c] = corner[k * b.row_stride + c * b.column_stride];
      }
    }
  }
  return {buffer, stride, width};
}

struct ProductSize {
  Index rows, depth, columns;
};

template <class T, class Offsets>
void multiply(ProductSize size, const Operand<T, Offsets>& a, const StridedMatrix<T>& b,
              const Output<T>& out) {
  const Index panels = pieces_in(size.columns, panel_width<T>);
  const Index least_bands = panels == 1 && size.rows >= 2 * rows_worth_packing ? 2 : 1;
  const Index bands_wanted = std::max(least_bands, pieces_in(size.rows, tallest_band));
  const Index band =
      std::max<Index>(1, pieces_in(size.rows, bands_wanted * band_multiple)) * band_multiple;
  const Index blocks = std::max<Index>(1, pieces_in(size.depth, depth_block));
  const Index block = pieces_in(size.depth, blocks);
  const Index cost = std::min(band, size.rows + 8) * (size.depth + 8) *
                     std::min(panel_width<T>, padded<T>(size.columns)) / products_per_cost;

  parallel_for(pieces_in(size.rows, band) * panels, cost, [&](Index task) {
    const Index row = task / panels * band;
    const Index column = task % panels * panel_width<T>;
    const Span rows{row, std::min(row + band, size.rows)};
    const Span columns{column, std::min(column + panel_width<T>, size.columns)};
    const Scratch<T> buffer(block * panel_width<T>);
    for (Index i = 0; i < blocks; ++i) {
      const Span depth{i * block, std::min((i + 1) * block, size.depth)};
      const bool last = i + 1 == blocks;
      const Output<T> part{.data = out.data + column,
                           .stride = out.stride,
                           .bias = last && out.bias != nullptr ? out.bias + column : nullptr,
                           .accumulate = out.accumulate || i > 0,
                           .relu = last && out.relu};
      const bool reused = rows.size() >= rows_worth_packing;
      multiply_panel(a, rows, depth, make_panel(b, depth, columns, reused, buffer.data()), part);
    }
  });
}

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
