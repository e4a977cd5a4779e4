#pragma once

#include "kernels/job.hpp"
#include "kernels/window.hpp"

namespace gradus::kernels {

struct PoolShape {
  Index images, channels;
  Window window;
  bool adaptive = false;  // the windows are spread evenly, and are at most the slides' size
};

// `winners`, shaped like y, gets the tap that each maximum came from: the first of equals, or a
// NaN. With `relu`, an output that is not positive becomes 0 and has no winner.
template <class T>
struct MaxPool {
  PoolShape shape;
  bool relu;
  const T* x;
  T* y;
  T* winners;
  Resources resources = {};

  template <Isa>
  void run() const;
};

template <class T>
struct MaxPoolBackward {
  PoolShape shape;
  const T* winners;
  const T* dy;
  T* dx;

  template <Isa>
  void run() const;
};

// Padding counts as zeros. With `backward`, `from` is dy and `to` is dx.
template <class T>
struct AveragePool {
  PoolShape shape;
  bool backward;
  const T* from;
  T* to;
  Resources resources = {};

  template <Isa>
  void run() const;
};

}  // namespace gradus::kernels
