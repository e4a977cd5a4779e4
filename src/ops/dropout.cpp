#include "kernels/dropout.hpp"

#include "array/launch.hpp"
#include "gradus/autograd/apply.hpp"
#include "gradus/ops/activations.hpp"
#include "ops/dtypes.hpp"

namespace gradus {
namespace {

// It multiplies by a mask, and so does its derivative.
struct Dropout {
  static constexpr const char* name = "dropout";
  static constexpr Keep keeps = Keep::nothing;

  Array forward(const Array& values) const {
    const Array x = values.in_order(order);
    Array y = Array::empty(x.shape(), x.dtype(), order);
    with_float_type(x.dtype(), [&]<class T>(T) {
      launch({&y}, {&x}, [*this, count = x.numel()](Resources /*resources*/, T* y, const T* x) {
        kernels::run(kernels::Dropout<T>{count, p, stream, x, y});
      });
    });
    return y;
  }

  Tensor derivative(Backward& pass) const { return apply_op(*this, {pass.dy()}); }

  double p;
  RandomStream stream;
  Dims order;  // in which the mask is drawn
};

}  // namespace

Tensor dropout(const Tensor& x, double p, bool training) {
  throw_unless(p >= 0 && p <= 1, "dropout: p must be from 0 to 1, but it is ", p);
  check_floating("dropout", x);
  if (!training || p == 0) {
    return x;
  }
  return apply_op(Dropout{p, next_random_stream(), x.array().memory_order()}, {x});
}

}  // namespace gradus
