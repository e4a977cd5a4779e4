#pragma once

#include <Eigen/Core>

#include "gradus/autograd/tensor.hpp"

// Tensors as Eigen matrices and the reverse, with no copy. This header uses the application's own
// Eigen. Autograd cannot see writes that go through Eigen.
namespace gradus {

template <class T>
using EigenMap = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>, Eigen::Unaligned,
                            Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

/// A view of a tensor of type T with two axes, or with one as a column. It is valid while the
/// tensor's memory lives.
template <class T>
EigenMap<T> as_eigen(const Tensor& tensor) {
  static_assert(std::is_same_v<T, Stored<T>>, "no tensor holds this type");
  throw_unless(tensor.dtype() == dtype_of<T>(), "as_eigen: the tensor is ", tensor.dtype(),
               ", not ", dtype_of<T>());
  throw_unless(tensor.dim() == 1 || tensor.dim() == 2,
               "as_eigen: the tensor must have one or two axes, but its shape is ", tensor.shape());
  const Array matrix =
      tensor.array().reshape({tensor.size(0), tensor.dim() == 2 ? tensor.size(1) : 1});
  return {matrix.data<T>(),
          matrix.shape()[0],
          matrix.shape()[1],
          {matrix.strides()[1], matrix.strides()[0]}};
}

/// A view of an Eigen matrix, array, map or block, whose memory must outlive it. A vector type
/// gives one axis, and any other gives two.
template <class Dense>
Tensor from_eigen(Dense&& dense) {
  using Type = std::remove_cvref_t<Dense>;
  using T = std::remove_pointer_t<decltype(dense.data())>;
  static_assert(!std::is_const_v<T>, "a tensor can be written to, so the matrix cannot be const");
  static_assert(std::is_same_v<T, Stored<T>>, "no tensor holds this type");
  static_assert(
      std::is_lvalue_reference_v<Dense> || !std::is_base_of_v<Eigen::PlainObjectBase<Type>, Type>,
      "a temporary matrix would not outlive the tensor");
  const Array memory = Array::borrow(dense.data(), {}, dtype_of<T>());
  if constexpr (Type::IsVectorAtCompileTime) {
    return memory.view({dense.size()}, {dense.innerStride()});
  } else {
    return memory.view({dense.rows(), dense.cols()}, {dense.rowStride(), dense.colStride()});
  }
}

}  // namespace gradus
