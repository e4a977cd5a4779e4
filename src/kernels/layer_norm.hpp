#pragma once

#include "kernels/job.hpp"

namespace gradus::kernels {

// Each row of x[rows, columns] to mean 0 and variance 1, then times weight, plus bias.
// `moments[rows, 2]` gets each row's mean, less one of its values, and its inverse deviation.
template <class T>
struct LayerNorm {
  Index rows, columns;
  T eps;
  const T* x;
  const T* weight;
  const T* bias;
  T* y;
  T* moments;
  Resources resources = {};

  template <Isa>
  void run() const;
};

template <class T>
struct LayerNormBackward {
  Index rows, columns;
  const T* x;
  const T* weight;
  const T* moments;
  const T* dy;
  T* dx;
  T* dweight;
  T* dbias;

  template <Isa>
  void run() const;
};

}  // namespace gradus::kernels
