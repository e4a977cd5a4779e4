#include "gradus/ops/pooling.hpp"

#include "array/launch.hpp"
#include "gradus/autograd/apply.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/indexing.hpp"
#include "ops/images.hpp"
#include "ops/pooling.hpp"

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

Array empty_images(const Shape& sizes, DType dtype) {
  return Array::empty(sizes, dtype, channels_last());
}

Shape input_sizes(const PoolShape& shape) {
  return {shape.images, shape.channels, shape.window.rows.input, shape.window.columns.input};
}

Shape output_sizes(const PoolShape& shape) {
  return output_shape(shape.images, shape.channels, shape.window);
}

struct MaxPool {
  static constexpr const char* name = "max_pool";
  static constexpr Keep keeps = Keep::nothing;

  Array forward(const Array& images) {
    const Array x = images.in_order(channels_last());
    Array y = empty_images(output_sizes(shape), x.dtype());
    winners = empty_images(y.shape(), x.dtype());
    with_float_type(x.dtype(), [&]<class T>(T) {
      launch({&y, &winners}, {&x}, [sizes = shape](Resources resources, T* y, T* taps, const T* x) {
        kernels::run(kernels::MaxPool<T>{sizes, false, x, y, taps, resources});
      });
    });
    return y;
  }

  Tensor derivative(Backward& pass) const { return ops::to_winners(shape, winners, pass.dy()); }

  PoolShape shape;
  Array winners = {};  // noted by forward
};

// Hands each value to the pixel that won its window. Its derivative reads those pixels.
struct ToWinners {
  static constexpr const char* name = "max_unpool";
  static constexpr Keep keeps = Keep::nothing;

  Array forward(const Array& values) const {
    const Array dy = values.in_order(channels_last());
    Array dx = empty_images(input_sizes(shape), dy.dtype());
    with_float_type(dy.dtype(), [&]<class T>(T) {
      kernels::run(
          kernels::MaxPoolBackward<T>{shape, winners.data<T>(), dy.data<T>(), dx.data<T>()});
    });
    return dx;
  }

  Tensor derivative(Backward& pass) const {
    const Tensor picked = gather(pass.dy().flatten(2), 2, winning_pixels().flatten(2));
    return where(Tensor(winners) < 0, 0, picked.reshape(winners.shape()));
  }

  // Each window's, counted through its image; 0 for one that has no winner.
  Tensor winning_pixels() const {
    const auto& [rows, columns] = shape.window;
    const auto first = [&](const kernels::Slide& slide, Index window) {
      return shape.adaptive ? window * slide.input / slide.output : slide.source(window, 0);
    };
    std::vector<Index> pixels = Tensor(winners).to_vector<Index>();
    for (Index i = 0; i < std::ssize(pixels); ++i) {
      const Index tap = pixels[i];
      const Index row = first(rows, i / columns.output % rows.output) + tap / columns.size;
      const Index column = first(columns, i % columns.output) + tap % columns.size;
      pixels[i] = tap < 0 ? 0 : row * columns.input + column;
    }
    return tensor(pixels, winners.shape());
  }

  PoolShape shape;
  Array winners;
};

// Averaging over windows, or the reverse: spreading each value over its window. Each is linear,
// and the other's derivative.
struct AveragePool {
  static constexpr const char* name = "avg_pool";
  static constexpr Keep keeps = Keep::nothing;

  Array forward(const Array& images) const {
    const Array x = images.in_order(channels_last());
    Array y = empty_images(spreads ? input_sizes(shape) : output_sizes(shape), x.dtype());
    with_float_type(x.dtype(), [&]<class T>(T) {
      launch({&y}, {&x}, [*this](Resources resources, T* y, const T* x) {
        kernels::run(kernels::AveragePool<T>{shape, spreads, x, y, resources});
      });
    });
    return y;
  }

  Tensor derivative(Backward& pass) const {
    return apply_op(AveragePool{shape, !spreads}, {pass.dy()});
  }

  PoolShape shape;
  bool spreads = false;
};

}  // namespace

Tensor ops::to_winners(const PoolShape& shape, const Array& winners, const Tensor& dy) {
  return apply_op(ToWinners{shape, winners}, {dy});
}

Tensor max_pool2d(const Tensor& x, const PoolOptions& options) {
  return apply_op(MaxPool{sliding("max_pool2d", x, options)}, {x});
}

Tensor max_pool1d(const Tensor& x, const PoolOptions& options) {
  return max_pool2d(as_images("max_pool1d", x), along_a_row("max_pool1d", options)).squeeze(2);
}

Tensor avg_pool2d(const Tensor& x, const PoolOptions& options) {
  return apply_op(AveragePool{sliding("avg_pool2d", x, options)}, {x});
}

Tensor avg_pool1d(const Tensor& x, const PoolOptions& options) {
  return avg_pool2d(as_images("avg_pool1d", x), along_a_row("avg_pool1d", options)).squeeze(2);
}

Tensor adaptive_avg_pool2d(const Tensor& x, Sides size) {
  return apply_op(AveragePool{adaptive("adaptive_avg_pool2d", x, size)}, {x});
}

Tensor adaptive_max_pool2d(const Tensor& x, Sides size) {
  return apply_op(MaxPool{adaptive("adaptive_max_pool2d", x, size)}, {x});
}

}  // namespace gradus
