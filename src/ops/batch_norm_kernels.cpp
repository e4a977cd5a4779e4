#include "ops/batch_norm_kernels.hpp"

#include "array/launch.hpp"
#include "array/map.hpp"
#include "array/reduce.hpp"
#include "kernels/batch_norm.hpp"

namespace gradus::ops {
namespace {

constexpr const char* op = "batch_norm";

Index rows_in(const Shape& shape) {
  return shape.without(1).product();
}

}  // namespace

void find_channel_moments(const Array& x, const Array& mean, const Array& variance) {
  with_float_type(x.dtype(), [&]<class T>(T) {
    kernels::run(kernels::ChannelMoments<T>{rows_in(x.shape()), x.shape()[1], x.data<T>(),
                                            mean.data<T>(), variance.data<T>()});
  });
}

ChannelScaling::ChannelScaling(const Array& weight, const Array& offsets, const Array& means,
                               const Array& variance, double eps)
    : mean(means.contiguous()), bias(offsets.contiguous()) {
  const DType dtype = weight.dtype();
  const Array least = Array::full({}, eps, dtype);
  const Array raised = map_elements(op, Arithmetic::add, dtype, {&variance, &least});
  inverse_deviation = map_elements(op, Function::rsqrt, dtype, {&raised});
  scale = map_elements(op, Arithmetic::multiply, dtype, {&weight, &inverse_deviation});
}

Array ChannelScaling::applied_to(const Array& values, const Array& residual) const {
  const Dims order = order_with_last(1, values.dim());
  const Array x = values.in_order(order);
  const Array shortcut = residual.defined() ? residual.in_order(order) : Array();
  Array y = Array::empty(x.shape(), x.dtype(), order);
  with_float_type(x.dtype(), [&]<class T>(T) {
    launch({&y}, {&x, &mean, &scale, &bias, &shortcut},
           [shape = x.shape(), rectifies = relu](Resources resources, T* y, const T* x,
                                                 const T* means, const T* scales, const T* offsets,
                                                 const T* shortcut) {
             const kernels::Normalization<T> of{rows_in(shape), shape[1], x,        means,
                                                scales,         offsets,  rectifies};
             kernels::run(kernels::BatchNorm<T>{of, shortcut, y, resources});
           });
  });
  return y;
}

Tensor ChannelScaling::add_gradients(Backward& pass, bool has_batch_statistics,
                                     const Array& output) const {
  const Array& x = pass.input(0).array();
  const Array dy = pass.dy().array().in_order(order_with_last(1, x.dim()));
  const Array dresidual = output.defined() ? Array::empty_like(dy) : Array();
  const Array dx = pass.needs(0) ? Array::empty_like(dy) : Array();
  const Array dweight = Array::full(mean.shape(), 0, dy.dtype());
  const Array dbias = dweight.clone();
  if (const Index rows = rows_in(x.shape()); x.numel() > 0) {
    with_float_type(dy.dtype(), [&]<class T>(T) {
      const kernels::Normalization<T> of{
          rows, mean.numel(), x.data<T>(), mean.data<T>(), scale.data<T>(), bias.data<T>(), relu};
      kernels::run(kernels::BatchNormBackward<T>{
          of, inverse_deviation.data<T>(), has_batch_statistics, output.data<T>(), dy.data<T>(),
          dresidual.data<T>(), dx.data<T>(), dweight.data<T>(), dbias.data<T>()});
    });
  }
  pass.add(0, dx);
  pass.add(1, dweight);
  pass.add(2, dbias);
  return output.defined() ? dresidual : dy;
}

}  // namespace gradus::ops
