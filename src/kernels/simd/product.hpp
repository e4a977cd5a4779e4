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
inline constexpr Index band_multiple = 8;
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

// One task: these rows of A against a panel of B's columns.
template <class T, class Offsets>
void multiply_band(const Operand<T, Offsets>& a, Span rows, Span depth, const StridedMatrix<T>& b,
                   Span columns, const Output<T>& out, Resources resources) {
  const Index blocks = std::max<Index>(1, pieces_in(depth.size(), depth_block));
  const Scratch<T> buffer(pieces_in(depth.size(), blocks) * panel_width<T>, resources);
  for (Index i = 0; i < blocks; ++i) {
    const Span block = depth.part(i, blocks);
    const bool last = i + 1 == blocks;
    const Output<T> part{.data = out.data + columns.first,
                         .stride = out.stride,
                         .bias = last && out.bias != nullptr ? out.bias + columns.first : nullptr,
                         .accumulate = out.accumulate || i > 0,
                         .relu = last && out.relu};
    const bool reused = rows.size() >= rows_worth_packing;
    multiply_panel(a, rows, block, make_panel(b, block, columns, reused, buffer.data()), part);
  }
}

struct ProductSize {
  Index rows, depth, columns;
};

// How a product is cut into tasks. Bands come in pairs, which two threads can share evenly.
template <class T>
class ProductTasks {
 public:
  ProductTasks(ProductSize size, Resources resources)
      : size_(size), resources_(resources), panels_(pieces_in(size.columns, panel_width<T>)) {
    const bool needs_bands =
        size.rows > tallest_band || (panels_ % 2 == 1 && size.rows >= 2 * rows_worth_packing);
    bands_ = needs_bands ? 2 * pieces_in(size.rows, 2 * tallest_band) : 1;
  }

  Index count() const { return bands_ * panels_; }

  Index cost() const {
    constexpr Index overhead = 8;  // what loading B and storing the sums cost, in rows or steps
    return (size_.rows / bands_ + overhead) * (size_.depth + overhead) *
           std::min(panel_width<T>, padded<T>(size_.columns)) / products_per_cost;
  }

  template <class Offsets>
  void run(Index task, Span depth, const Operand<T, Offsets>& a, const StridedMatrix<T>& b,
           const Output<T>& out) const {
    const Span rows{band_start(task / panels_), band_start(task / panels_ + 1)};
    const Index column = task % panels_ * panel_width<T>;
    const Span columns{column, std::min(column + panel_width<T>, size_.columns)};
    multiply_band(a, rows, depth, b, columns, out, resources_);
  }

 private:
  Index band_start(Index band) const {
    if (band == 0 || band == bands_) {
      return band == 0 ? 0 : size_.rows;
    }
    return (size_.rows * band / bands_ + band_multiple / 2) / band_multiple * band_multiple;
  }

  ProductSize size_;
  Resources resources_;
  Index panels_;
  Index bands_;
};

template <class T, class Offsets>
void multiply(ProductSize size, const Operand<T, Offsets>& a, const StridedMatrix<T>& b,
              const Output<T>& out, Resources resources = {}) {
  const ProductTasks<T> tasks(size, resources);
  resources.parallel_for(tasks.count(), tasks.cost(), [&](Index task) {
    tasks.run(task, {0, size.depth}, a, b, out);
  });
}

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
