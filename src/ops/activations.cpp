#include "gradus/ops/activations.hpp"

#include "array/reduce.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "kernels/dropout.hpp"
#include "kernels/softmax.hpp"
#include "ops/unary.hpp"

namespace gradus {
namespace {

// A derivative that is one kernel, of the gradient and the saved value.
auto in_one_pass(Formula formula) {
  return [formula](const Tensor& dy, const Tensor& saved) {
    return evaluate("backward", formula, dy.dtype(), dy, saved);
  };
}

Tensor softmax_along(const char* op, const Tensor& x, Index axis, bool logarithm) {
  check_floating(op, x);
  axis = resolve_axis(op, axis, x.shape());
  const Dims order = order_with_last(axis, x.dim());
  const Index columns = x.shape()[axis];
  const Index rows = x.numel() / std::max<Index>(columns, 1);
  const Array in = x.array().in_order(order);
  const Array y = Array::empty(x.shape(), x.dtype(), order);
  with_float_type(x.dtype(), [&]<class T>(T) {
    kernels::run(kernels::Softmax<T>{rows, columns, logarithm, in.data<T>(), y.data<T>()});
  });
  return record_op(op, y, {x}, [=](const Tensor& gradient) {
    const Array dy = gradient.array().in_order(order);
    Array dx = Array::empty(y.shape(), y.dtype(), order);
    with_float_type(y.dtype(), [&]<class T>(T) {
      kernels::run(kernels::SoftmaxBackward<T>{rows, columns, logarithm, y.data<T>(), dy.data<T>(),
                                               dx.data<T>()});
    });
    return dx;
  });
}

// The mask is drawn in memory order, so both passes must lay their values out alike.
Array drop(const Array& values, const Dims& order, double p, RandomStream stream) {
  const Array in = values.in_order(order);
  Array out = Array::empty(in.shape(), in.dtype(), order);
  with_float_type(in.dtype(), [&]<class T>(T) {
    kernels::run(kernels::Dropout<T>{in.numel(), p, stream, in.data<T>(), out.data<T>()});
  });
  return out;
}

}  // namespace

Tensor relu(const Tensor& x) {
  return derived_from_output("relu", Arithmetic::relu, x, in_one_pass(Arithmetic::relu_backward));
}

Tensor leaky_relu(const Tensor& x, double slope) {
  const Tensor factor = Operand(slope).tensor();
  const auto leak = [x, factor](const Tensor& values) {
    return evaluate("leaky_relu", Arithmetic::leaky_relu, floating(x.dtype()), values, x, factor);
  };
  return record_op("leaky_relu", leak(x), {x}, leak);
}

Tensor elu(const Tensor& x, double alpha) {
  const Tensor scale = Operand(alpha).tensor();
  const Tensor y = evaluate("elu", Function::elu, floating(x.dtype()), x, scale);
  return record_op("elu", y, {x}, [x, scale](const Tensor& dy) {
    return evaluate("elu", Function::elu_backward, dy.dtype(), dy, x, scale);
  });
}

Tensor sigmoid(const Tensor& x) {
  return derived_from_output("sigmoid", Function::sigmoid, x,
                             in_one_pass(Function::sigmoid_backward));
}

Tensor tanh(const Tensor& x) {
  return derived_from_output("tanh", Function::tanh, x, in_one_pass(Function::tanh_backward));
}

Tensor gelu(const Tensor& x) {
  return derived_from_input("gelu", Function::gelu, x, in_one_pass(Function::gelu_backward));
}

Tensor silu(const Tensor& x) {
  return derived_from_input("silu", Function::silu, x, in_one_pass(Function::silu_backward));
}

Tensor softplus(const Tensor& x) {
  return derived_from_input("softplus", Function::softplus, x,
                            [](auto& dy, auto& x) { return dy * sigmoid(x); });
}

Tensor softmax(const Tensor& x, Index axis) {
  return softmax_along("softmax", x, axis, false);
}

Tensor log_softmax(const Tensor& x, Index axis) {
  return softmax_along("log_softmax", x, axis, true);
}

Tensor dropout(const Tensor& x, double p, bool training) {
  throw_unless(p >= 0 && p <= 1, "dropout: p must be from 0 to 1, but it is ", p);
  check_floating("dropout", x);
  if (!training || p == 0) {
    return x;
  }
  const auto mask = [order = x.array().memory_order(), p, stream = next_random_stream()](
                        const Tensor& values) { return drop(values.array(), order, p, stream); };
  return record_op("dropout", mask(x), {x}, mask);
}

}  // namespace gradus
