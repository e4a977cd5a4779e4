#pragma once

#include "kernels/job.hpp"

namespace gradus::kernels {

enum class Fold { sum, max, min };

// Folds in[outer, length, inner] to out[outer, inner]. The length is at least 1.
// NaN wins a max or a min.
template <class T>
struct Reduce {
  Fold fold;
  Index outer, length, inner;
  const T* in;
  T* out;
  Resources resources = {};

  template <Isa>
  void run() const;
};

// The position of the first largest (or smallest) value, or NaN, in each row of in[rows, length].
template <class T>
struct FindExtreme {
  Fold fold;
  Index rows, length;
  const T* in;
  Index* out;
  Resources resources = {};

  template <Isa>
  void run() const;
};

}  // namespace gradus::kernels
