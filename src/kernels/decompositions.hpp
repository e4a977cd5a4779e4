#pragma once

#include "kernels/job.hpp"

// Of square, column-major matrices, by Eigen's solvers, on one thread.
namespace gradus::kernels {

// Overwrites a symmetric matrix with its eigenvectors, as columns, by falling eigenvalue.
template <class T>
struct Eigenvectors {
  Index size;
  T* matrix;
  T* values;

  template <Isa>
  void run() const;
};

// Overwrites a matrix with the Q of its QR decomposition.
template <class T>
struct Orthonormalize {
  Index size;
  T* matrix;

  template <Isa>
  void run() const;
};

}  // namespace gradus::kernels
