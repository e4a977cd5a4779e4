#include "kernels/decompositions.hpp"

#include "kernels/simd/maps.hpp"
// Only then the solvers, as that header sets Eigen up.
#include <Eigen/Eigenvalues>
#include <Eigen/QR>

namespace gradus::kernels {
namespace {

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

}  // namespace

template <class T>
template <Isa>
void Eigenvectors<T>::run() const {
  Eigen::Map<Matrix<T>> vectors(matrix, size, size);
  const Eigen::SelfAdjointEigenSolver<Matrix<T>> solver(vectors);
  vectors = solver.eigenvectors().rowwise().reverse();
  Eigen::Map<Matrix<T>>(values, size, 1) = solver.eigenvalues().reverse();
}

template <class T>
template <Isa>
void Orthonormalize<T>::run() const {
  Eigen::Map<Matrix<T>> columns(matrix, size, size);
  const Matrix<T> q = Eigen::HouseholderQR<Matrix<T>>(columns).householderQ();
  columns = q;
}

GRADUS_EMIT(Eigenvectors, double);
GRADUS_EMIT(Orthonormalize, double);

}  // namespace gradus::kernels
