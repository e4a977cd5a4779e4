#include "array/product.hpp"

#include "array/launch.hpp"
#include "kernels/matmul.hpp"

namespace gradus {
namespace {

Shape batch_of(const Array& matrices) {
  return {matrices.shape().begin(), matrices.shape().end() - 2};
}

// Where the matrices of an array lie, once it is broadcast to a batch.
struct Matrices {
  Matrices(const Array& array, const Shape& batch) {
    const Index rows_axis = array.dim() - 2;
    row_stride = array.strides()[rows_axis];
    column_stride = array.strides()[rows_axis + 1];
    for (Index axis = rows_axis - batch.size(); axis < rows_axis; ++axis) {
      batch_strides.push_back(axis < 0 || array.shape()[axis] == 1 ? 0 : array.strides()[axis]);
    }
  }

  template <class T>
  kernels::StridedMatrix<T> at(const T* data, const Shape& batch, Index index) const {
    for (Index axis = batch.size() - 1; axis >= 0; index /= batch[axis--]) {
      data += index % batch[axis] * batch_strides[axis];
    }
    return {data, row_stride, column_stride};
  }

  Strides batch_strides;
  Index row_stride, column_stride;
};

}  // namespace

Array matrix_product(const Array& a, const Array& b, const Array& bias, bool relu) {
  const Shape batch = broadcast_shapes("matmul", batch_of(a), batch_of(b));
  const Index rows = a.shape()[a.dim() - 2];
  const Index depth = a.shape().back();
  const Index columns = b.shape().back();
  Shape shape = batch;
  shape.push_back(rows);
  shape.push_back(columns);
  Array y = Array::empty(shape, a.dtype());
  with_float_type(a.dtype(), [&]<class T>(T) {
    launch({&y}, {&a, &b, &bias},
           [=, left = Matrices(a, batch), right = Matrices(b, batch)](
               Resources resources, T* y, const T* a, const T* b, const T* bias) {
             const auto multiply = [&](Index i) {
               kernels::run(kernels::Matmul<T>{rows, depth, columns, left.at(a, batch, i),
                                               right.at(b, batch, i), y + i * rows * columns, bias,
                                               relu, resources});
             };
             const Index cost = rows * columns * (1 + depth / kernels::products_per_cost);
             batch.empty() ? multiply(0) : resources.parallel_for(batch.product(), cost, multiply);
           });
  });
  return y;
}

}  // namespace gradus
