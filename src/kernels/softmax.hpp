#pragma once

#include "kernels/job.hpp"

namespace gradus::kernels {

// The softmax of each row of x[rows, columns], or its logarithm.
template <class T>
struct Softmax {
  Index rows, columns;
  bool logarithm;
  const T* x;
  T* y;
  Resources resources = {};

  template <Isa>
  void run() const;
};

template <class T>
struct SoftmaxBackward {
  Index rows, columns;
  bool logarithm;
  const T* y;
  const T* dy;
  T* dx;

  template <Isa>
  void run() const;
};

}  // namespace gradus::kernels
