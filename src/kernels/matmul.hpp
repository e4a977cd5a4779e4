#pragma once

#include "kernels/job.hpp"

namespace gradus::kernels {

// Multiply-adds in one unit of `parallel_for`'s cost.
inline constexpr Index products_per_cost = 24;

// Element (r, c) is data[r * row_stride + c * column_stride], so a transpose costs nothing.
template <class T>
struct StridedMatrix {
  const T* data;
  Index row_stride, column_stride;
};

// out[rows, columns] = a[rows, depth] b[depth, columns] + bias[columns], then ReLU if asked.
template <class T>
struct Matmul {
  Index rows, depth, columns;
  StridedMatrix<T> a, b;
  T* out;
  const T* bias = nullptr;
  bool relu = false;
  Resources resources = {};

  template <Isa>
  void run() const;
};

// out[size, size] = a[size, depth] b[depth, size], where that is known to be symmetric.
template <class T>
struct SymmetricProduct {
  Index size, depth;
  StridedMatrix<T> a, b;
  T* out;

  template <Isa>
  void run() const;
};

// out[c][r] = in[r][c], for one block. Each stride is that between rows.
template <class T>
struct Transpose {
  Index rows, columns;
  const T* in;
  Index in_stride;
  T* out;
  Index out_stride;

  template <Isa>
  void run() const;
};

}  // namespace gradus::kernels
