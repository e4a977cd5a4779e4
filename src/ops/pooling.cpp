#include "gradus/ops/pooling.hpp"

#include "gradus/autograd/record.hpp"
#include "kernels/pooling.hpp"
#include "ops/images.hpp"

namespace gradus {
namespace {

using kernels::PoolShape;

PoolShape sliding(const char* op, const Tensor& x, const PoolOptions& options) {
  check_images(op, x);
  return {x.size(0), x.size(1), checked_pool_window(op, x.shape(), options)};
}

PoolShape adaptive(const char* op, const Tensor& x, Sides size) {
  check_images(op, x);
  const kernels::Window window = checked_adaptive_window(op, x.shape(), size);
  return {.images = x.size(0), .channels = x.size(1), .window = window, .adaptive = true};
}

Array empty_output(const Tensor& x, const PoolShape& shape) {
  return Array::empty(output_shape(shape.images, shape.channels, shape.window), x.dtype(),
                      channels_last());
}

Tensor max_pool(const Tensor& x, const PoolShape& shape) {
  const Array images = x.array().in_order(channels_last());
  const Array y = empty_output(x, shape);
  const Array winners = empty_output(x, shape);
  with_float_type(x.dtype(), [&]<class T>(T) {
    kernels::run(
        kernels::MaxPool<T>{shape, false, images.data<T>(), y.data<T>(), winners.data<T>()});
  });
  return record_op("max_pool", y, {x}, [shape, winners, sizes = x.shape()](const Tensor& gradient) {
    const Array dy = gradient.array().in_order(channels_last());
    Array dx = Array::empty(sizes, dy.dtype(), channels_last());
    with_float_type(dy.dtype(), [&]<class T>(T) {
      kernels::run(
          kernels::MaxPoolBackward<T>{shape, winners.data<T>(), dy.data<T>(), dx.data<T>()});
    });
    return dx;
  });
}

Tensor average_pool(const Tensor& x, const PoolShape& shape) {
  const auto pool = [shape](const Tensor& values, bool backward, const Array& to) {
    const Array from = values.array().in_order(channels_last());
    with_float_type(to.dtype(), [&]<class T>(T) {
      kernels::run(kernels::AveragePool<T>{shape, backward, from.data<T>(), to.data<T>()});
    });
    return to;
  };
  return record_op("avg_pool", pool(x, false, empty_output(x, shape)), {x},
                   [pool, sizes = x.shape()](const Tensor& dy) {
                     return pool(dy, true, Array::empty(sizes, dy.dtype(), channels_last()));
                   });
}

}  // namespace

Tensor max_pool2d(const Tensor& x, const PoolOptions& options) {
  return max_pool(x, sliding("max_pool2d", x, options));
}

Tensor max_pool1d(const Tensor& x, const PoolOptions& options) {
  return max_pool2d(as_images("max_pool1d", x), along_a_row("max_pool1d", options)).squeeze(2);
}

Tensor avg_pool2d(const Tensor& x, const PoolOptions& options) {
  return average_pool(x, sliding("avg_pool2d", x, options));
}

Tensor avg_pool1d(const Tensor& x, const PoolOptions& options) {
  return avg_pool2d(as_images("avg_pool1d", x), along_a_row("avg_pool1d", options)).squeeze(2);
}

Tensor adaptive_avg_pool2d(const Tensor& x, Sides size) {
  return average_pool(x, adaptive("adaptive_avg_pool2d", x, size));
}

Tensor adaptive_max_pool2d(const Tensor& x, Sides size) {
  return max_pool(x, adaptive("adaptive_max_pool2d", x, size));
}

}  // namespace gradus
