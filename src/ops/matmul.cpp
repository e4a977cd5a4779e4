#include "gradus/ops/matmul.hpp"

#include "array/reduce.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/runtime/parallel.hpp"
#include "kernels/matmul.hpp"
#include "ops/evaluate.hpp"
#include "ops/fused.hpp"

namespace gradus {
namespace {

Shape batch_of(const Array& matrices) {
  return {matrices.shape().begin(), matrices.shape().end() - 2};
}

Array transposed(const Array& matrices) {
  return matrices.transpose(matrices.dim() - 2, matrices.dim() - 1);
}

// Matrix number `index` of a batch of the shape `batch`, which `matrices` broadcasts to.
template <class T>
kernels::StridedMatrix<T> matrix_at(const Array& matrices, const Shape& batch, Index index) {
  const Index rows_axis = matrices.dim() - 2;
  const T* data = matrices.data<T>();
  for (Index back = 1; back <= rows_axis; ++back) {
    const Index size = batch[batch.size() - back];
    const Index axis = rows_axis - back;
    data += matrices.shape()[axis] == 1 ? 0 : index % size * matrices.strides()[axis];
    index /= size;
  }
  return {data, matrices.strides()[rows_axis], matrices.strides()[rows_axis + 1]};
}

Array product(const Array& a, const Array& b, const Array& bias = {}, bool relu = false) {
  const Shape batch = broadcast_shapes("matmul", batch_of(a), batch_of(b));
  const Index rows = a.shape()[a.dim() - 2];
  const Index depth = a.shape().back();
  const Index columns = b.shape().back();
  Shape shape = batch;
  shape.push_back(rows);
  shape.push_back(columns);
  Array y = Array::empty(shape, a.dtype());
  with_float_type(a.dtype(), [&]<class T>(T) {
    parallel_for(
        batch.product(), rows * columns * (1 + depth / kernels::products_per_cost), [&](Index i) {
          kernels::run(kernels::Matmul<T>{rows, depth, columns, matrix_at<T>(a, batch, i),
                                          matrix_at<T>(b, batch, i),
                                          y.data<T>() + i * rows * columns, bias.data<T>(), relu});
        });
  });
  return y;
}

// a b, laid out like `model`, so that a weight's gradient needs no copy.
Array product_like(const Array& model, const Array& a, const Array& b) {
  const bool column_major = model.strides().back() != 1 && model.strides()[model.dim() - 2] == 1;
  return column_major ? transposed(product(transposed(b), transposed(a))) : product(a, b);
}

Shape as_rows(const Shape& shape) {
  return {shape.without(shape.size() - 1).product(), shape.back()};
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  check_same_dtype("matmul", a, b, "second input");
  const bool fits = a.dim() > 0 && b.dim() > 0 && a.size(-1) == b.size(b.dim() == 1 ? 0 : -2);
  throw_unless(
      fits, "matmul: the first input's columns must match the second's rows, but the shapes are ",
      a.shape(), " and ", b.shape());
  if (a.dim() == 1 && b.dim() == 1) {
    return (a * b).sum();
  }
  if (b.dim() == 1) {
    return matmul(a, b.unsqueeze(1)).squeeze(-1);
  }
  if (b.dim() == 2 && a.dim() != 2) {  // one tall product beats many short ones
    return matmul(a.reshape(as_rows(a.shape())), b).reshape(a.shape().with(a.dim() - 1, b.size(1)));
  }
  if (a.dim() == 1) {
    return matmul(a.unsqueeze(0), b).squeeze(-2);
  }
  return record_op("matmul", product(a.array(), b.array()), {a, b},
                   [a = a.array(), b = b.array()](const Tensor& dy, InputGradients& inputs) {
                     if (inputs.needs(0)) {
                       inputs.add(0, product_like(a, dy.array(), transposed(b)));
                     }
                     if (inputs.needs(1)) {
                       inputs.add(1, product_like(b, transposed(a), dy.array()));
                     }
                   });
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  return fused::linear(x, weight, bias, false);
}

Tensor fused::linear(const Tensor& x, const Tensor& weight, const Tensor& bias, bool relu) {
  check_same_dtype("linear", x, weight, "weight");
  check_same_dtype("linear", x, bias, "bias");
  throw_unless(weight.dim() == 2, "linear: the weight must be [out, in], but its shape is ",
               weight.shape());
  const Index outputs = weight.shape()[0];
  const Index features = weight.shape()[1];
  throw_unless(x.dim() > 0 && x.shape().back() == features,
               "linear: the input's last size must be ", features, ", but its shape is ", x.shape(),
               x.dim() > 2 ? "; flatten it first" : "");
  if (bias.defined()) {
    throw_unless(bias.shape() == Shape{outputs}, "linear: the bias must be [", outputs,
                 "], but its shape is ", bias.shape());
  }
  if (x.dim() != 2) {
    return linear(x.reshape(as_rows(x.shape())), weight, bias, relu)
        .reshape(x.shape().with(x.dim() - 1, outputs));
  }

  const Tensor y =
      product(x.array(), transposed(weight.array()), contiguous_if_defined(bias), relu);
  return record_op(
      "linear", y, {x, weight, bias},
      [x = x.detach(), weight = weight.detach(), rectified = relu ? y : Tensor()](
          const Tensor& gradient, InputGradients& inputs) {
        const Tensor dy = rectified.defined() ? evaluate("relu", Arithmetic::relu_backward,
                                                         x.dtype(), gradient, rectified)
                                              : gradient;
        if (inputs.needs(0)) {
          inputs.add(0, product(dy.array(), weight.array()));
        }
        if (inputs.needs(1)) {
          inputs.add(1, product_like(weight.array(), transposed(dy.array()), x.array()));
        }
        inputs.add(2, dy);  // summed over the rows, since the bias was broadcast along them
      });
}

}  // namespace gradus
