#pragma once

#include "kernels/simd/packet.hpp"

// The register tile behind every matrix product and convolution.
//
// A tile of the result, a few rows by a few packets, stays in registers. For each step along the
// depth it loads one row of B as packets, and multiplies them by single elements of A. So B needs
// its columns side by side, while A may lie anywhere: A(r, k) = data[row(r) + column(k)]. With
// strides that is a matrix or its transpose; with tables it is the patches of an image.
namespace gradus::kernels {
inline namespace GRADUS_KERNEL_ISA {

// The widest tile, and so the width of the panels that B is cut into.
inline constexpr int panel_packets = vector_registers / 8;
template <class T>
inline constexpr Index panel_width = panel_packets* lanes<T>;

struct Stride {
  Index step;
  Index operator()(Index i) const { return i * step; }
};

struct Table {
  const Index* offsets;
  Index operator()(Index i) const { return offsets[i]; }
};

template <class T, class Offsets>
struct Operand {
  const T* data;
  Offsets row, column;
};

// Some columns of B. Each row can be read to the end of its last packet.
template <class T>
struct Panel {
  const T* data;
  Index stride, columns;
};

struct Span {
  Index first, end;
  Index size() const { return end - first; }
  Span part(Index i, Index parts) const {
    return {first + size() * i / parts, first + size() * (i + 1) / parts};
  }
};

// Hands each finished packet to `sink(row, column, packet, valid lanes)`.
template <int Rows, int Packets, class T, class Offsets, class Sink>
[[gnu::always_inline]] inline void multiply_tile(const Operand<T, Offsets>& a, Index first_row,
                                                 Span depth, const Panel<T>& b, const Sink& sink) {
  const T* a_rows[Rows];
  Packet<T> sums[Rows][Packets];
#pragma GCC unroll 16
  for (int r = 0; r < Rows; ++r) {
    a_rows[r] = a.data + a.row(first_row + r);
#pragma GCC unroll 4
    for (int p = 0; p < Packets; ++p) {
      sums[r][p] = Packet<T>{};
    }
  }
  const T* b_row = b.data;
  for (Index k = depth.first; k < depth.end; ++k, b_row += b.stride) {
    const Index column = a.column(k);
#pragma GCC unroll 16
    for (int r = 0; r < Rows; ++r) {
      const Packet<T> factor = broadcast(a_rows[r][column]);
#pragma GCC unroll 4
      for (int p = 0; p < Packets; ++p) {
        sums[r][p] = multiply_add(factor, load(b_row + p * lanes<T>), sums[r][p]);
      }
    }
  }
#pragma GCC unroll 16
  for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 4
    for (int p = 0; p < Packets; ++p) {
      const Index column = p * lanes<T>;
      sink(first_row + r, column, sums[r][p], p + 1 < Packets ? lanes<T> : b.columns - column);
    }
  }
}

// As many whole tiles as fit in `rows`; returns the row after them. It is a function of its own so
// that its loop gets all the registers, and its arguments are copies that no store can change.
template <int Rows, int Packets, class T, class Offsets, class Sink>
[[gnu::noinline]] Index multiply_tiles(const Operand<T, Offsets> a, const Span rows,
                                       const Span depth, const Panel<T> b, const Sink sink) {
  Index row = rows.first;
  for (; row + Rows <= rows.end; row += Rows) {
    multiply_tile<Rows, Packets>(a, row, depth, b, sink);
  }
  return row;
}

// Rows `rows` of A, over `depth`, times a panel whose first row is that of `depth.first`.
template <int Packets = panel_packets, class T, class Offsets, class Sink>
void multiply_panel(const Operand<T, Offsets>& a, Span rows, Span depth, const Panel<T>& b,
                    const Sink& sink) {
  if constexpr (Packets > 1) {
    if (b.columns <= (Packets - 1) * lanes<T>) {
      return multiply_panel<Packets - 1>(a, rows, depth, b, sink);
    }
  }
  // The sums take three quarters of the registers at most, and each row of A needs a pointer.
  constexpr int tall = std::min(8, vector_registers * 3 / 4 / Packets);
  if (rows.size() >= tall) {
    rows.first = multiply_tiles<tall, Packets>(a, rows, depth, b, sink);
  }
  if (rows.size() >= 2) {
    rows.first = multiply_tiles<2, Packets>(a, rows, depth, b, sink);
  }
  if (rows.size() == 1) {
    multiply_tiles<1, Packets>(a, rows, depth, b, sink);
  }
}

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
