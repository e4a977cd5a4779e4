#include "ops/convolution_kernels.hpp"

#include "array/launch.hpp"
#include "ops/images.hpp"
#include "ops/layout.hpp"

namespace gradus::ops {
namespace {

using kernels::ConvShape;

// With no images no kernel runs, and a gradient is zero.
Array new_gradient(const ConvShape& shape, const Shape& sizes, DType dtype, const Dims& order) {
  return shape.images == 0 ? Array::full(sizes, 0, dtype) : Array::empty(sizes, dtype, order);
}

Array like_input(const ConvShape& shape, DType dtype) {
  const auto& [rows, columns] = shape.window;
  return new_gradient(shape, {shape.images, shape.in_channels, rows.input, columns.input}, dtype,
                      channels_last());
}

Array like_weight(const ConvShape& shape, DType dtype) {
  const auto& [rows, columns] = shape.window;
  const Shape sizes{shape.out_channels, shape.in_channels / shape.groups, rows.size, columns.size};
  return new_gradient(shape, sizes, dtype, outputs_last());
}

// Those that are wanted.
struct Gradients {
  Array dx = {}, dweight = {}, dbias = {};
};

void fill_in(const Gradients& wanted, const ConvShape& shape, const Array& x, const Array& weight,
             const Array& gate, const Array& gradient) {
  const Array images = x.in_order(channels_last());
  const Array filters = weight.in_order(outputs_last());
  const Array dy = gradient.in_order(channels_last());
  if (shape.images > 0) {
    with_float_type(dy.dtype(), [&]<class T>(T) {
      kernels::run(kernels::ConvolveBackward<T>{shape, images.data<T>(), filters.data<T>(),
                                                gate.data<T>(), dy.data<T>(), wanted.dx.data<T>(),
                                                wanted.dweight.data<T>(), wanted.dbias.data<T>()});
    });
  }
}

}  // namespace

Convolved convolve(const ConvShape& shape, const Array& x, const Array& weight, const Array& bias) {
  const Array images = x.in_order(channels_last());
  const Array filters = weight.in_order(outputs_last());
  const Array offsets = contiguous_if_defined(bias);
  const Shape sizes =
      output_shape(shape.images, shape.out_channels, shape.pooled ? shape.pool : shape.window);
  const Array y = Array::empty(sizes, x.dtype(), channels_last());
  const Array winners = shape.pooled ? Array::empty_like(y) : Array();
  if (shape.images > 0) {
    with_float_type(x.dtype(), [&]<class T>(T) {
      launch({&y, &winners}, {&images, &filters, &offsets},
             [shape](Resources resources, T* y, T* winners, const T* x, const T* weight,
                     const T* bias) {
               throw_unless(!resources.is_real_time(), "conv2d: real time needs a prepared filter");
               kernels::run(kernels::Convolve<T>{shape, x, weight, bias, y, winners});
             });
    });
  }
  return {y, winners};
}

// The kernel reads no x for this gradient, and no weight matters to the next.
Array input_gradient(const ConvShape& shape, const Array& dy, const Array& weight) {
  Array dx = like_input(shape, dy.dtype());
  fill_in({.dx = dx}, shape, dx, weight, {}, dy);
  return dx;
}

Array weight_gradient(const ConvShape& shape, const Array& x, const Array& dy) {
  Array dweight = like_weight(shape, dy.dtype());
  dweight.fill(0);
  fill_in({.dweight = dweight}, shape, x, dweight, {}, dy);
  return dweight;
}

void add_all_gradients(const ConvShape& shape, const Array& gate, Backward& pass) {
  const DType dtype = pass.dy().dtype();
  const Gradients wanted{
      pass.needs(0) ? like_input(shape, dtype) : Array(),
      pass.needs(1) ? like_weight(shape, dtype) : Array(),
      pass.needs(2) ? new_gradient(shape, {shape.out_channels}, dtype, {0}) : Array()};
  fill_in(wanted, shape, pass.input(0).array(), pass.input(1).array(), gate, pass.dy().array());
  pass.add(0, wanted.dx);
  pass.add(1, wanted.dweight);
  pass.add(2, wanted.dbias);
}

}  // namespace gradus::ops
