#pragma once

#include "gradus/runtime/random.hpp"
#include "kernels/job.hpp"

namespace gradus::kernels {

// Zeroes each element with probability p and scales the rest by 1 / (1 - p). The mask follows from
// the stream, so the backward pass is the same job, and no mask is stored.
template <class T>
struct Dropout {
  Index count;
  double p;
  RandomStream stream;
  const T* in;
  T* out;

  template <Isa>
  void run() const;
};

}  // namespace gradus::kernels
