#include "kernels/decompositions.hpp"

#include "kernels/simd/maps.hpp"
// Only then the solvers, as that header sets Eigen up.
#include <Eigen/Eigenvalues>
#include <Eigen/QR>

namespace gradus::kernels {
namespace {

template <class T>
using ColumnMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

}  // namespace

template <class T>
template <Isa>
void Eigenvectors<T>::run() const {
  Eigen::Map<ColumnMajor<T>> vectors(matrix, size, size);
  const Eigen::SelfAdjointEigenSolver<ColumnMajor<T>> solver(vectors);
  vectors = solver.eigenvectors().rowwise().reverse();
  Eigen::Map<ColumnMajor<T>>(values, size, 1) = solver.eigenvalues().reverse();
}

template <class T>
template <Isa>
void Orthonormalize<T>::run() const {
  Eigen::Map<ColumnMajor<T>> columns(matrix, size, size);
  const ColumnMajor<T> q = Eigen::HouseholderQR<ColumnMajor<T>>(columns).householderQ();
  columns = q;
}

GRADUS_EMIT(Eigenvectors, double);
GRADUS_EMIT(Orthonormalize, double);

}  // namespace gradus::kernels
