#include "kernels/softmax.hpp"

#include "array/launch.hpp"
#include "array/reduce.hpp"
#include "gradus/autograd/apply.hpp"
#include "gradus/ops/activations.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/math.hpp"
#include "ops/dtypes.hpp"

namespace gradus {
namespace {

// The kernels take rows, so `axis` is made the fastest.
struct Softmax {
  static constexpr Keep keeps = Keep::outputs;

  Array forward(const Array& scores) const {
    const Dims order = order_with_last(axis, scores.dim());
    const Array x = scores.in_order(order);
    Array y = Array::empty(x.shape(), x.dtype(), order);
    with_float_type(x.dtype(), [&]<class T>(T) {
      launch({&y}, {&x}, [*this, shape = x.shape()](Resources resources, T* y, const T* x) {
        kernels::run(kernels::Softmax<T>{rows_in(shape), shape[axis], logarithm, x, y, resources});
      });
    });
    return y;
  }

  Tensor derivative(Backward& pass) const {
    const Tensor& dy = pass.dy();
    const Tensor y = pass.output();
    return logarithm ? dy - exp(y) * dy.sum(axis, true) : y * (dy - (dy * y).sum(axis, true));
  }

  Tensor fused_derivative(Backward& pass) const {
    const Array y = pass.output().array();
    const Dims order = order_with_last(axis, y.dim());
    const Array dy = pass.dy().array().in_order(order);
    Array dx = Array::empty(y.shape(), y.dtype(), order);
    with_float_type(y.dtype(), [&]<class T>(T) {
      kernels::run(kernels::SoftmaxBackward<T>{rows_in(y.shape()), y.shape()[axis], logarithm,
                                               y.data<T>(), dy.data<T>(), dx.data<T>()});
    });
    return dx;
  }

  Index rows_in(const Shape& shape) const {
    return shape.product() / std::max<Index>(shape[axis], 1);
  }

  const char* name;
  Index axis;
  bool logarithm;
};

Tensor softmax_along(const char* name, const Tensor& x, Index axis, bool logarithm) {
  check_floating(name, x);
  return apply_op(Softmax{name, resolve_axis(name, axis, x.shape()), logarithm}, {x});
}

}  // namespace

Tensor softmax(const Tensor& x, Index axis) {
  return softmax_along("softmax", x, axis, false);
}

Tensor log_softmax(const Tensor& x, Index axis) {
  return softmax_along("log_softmax", x, axis, true);
}

}  // namespace gradus
