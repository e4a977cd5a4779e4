#include "gradus/ops/normalization.hpp"

#include <cmath>
#include <limits>

#include "array/reduce.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/math.hpp"
#include "kernels/batch_norm.hpp"
#include "kernels/layer_norm.hpp"
#include "ops/evaluate.hpp"
#include "ops/fused.hpp"

namespace gradus {
namespace {

void check_batch_norm(const Tensor& x, const BatchNormTensors& tensors, bool training) {
  throw_unless(x.dim() >= 2,
               "batch_norm: the input must be [batch, channels, ...], but its shape is ",
               x.shape());
  for (const Tensor& part :
       {tensors.weight, tensors.bias, tensors.running_mean, tensors.running_var}) {
    check_same_dtype("batch_norm", x, part, "layer");
    throw_unless(part.shape() == Shape{x.size(1)}, "batch_norm: the layer is for ", part.numel(),
                 " channels, but the input's shape is ", x.shape());
  }
  throw_unless(
      !training || x.numel() > x.size(1),
      "batch_norm: training needs more than one value a channel, but the input's shape is ",
      x.shape(), "; use a larger batch, or eval()");
}

// What both passes need, in the kernels' layout.
struct Normalized {
  Array x, mean, inverse_deviation, scale, bias;
  bool relu = false;

  Index channels() const { return x.shape()[1]; }
  Index rows() const { return x.shape().without(1).product(); }
  Dims order() const { return order_with_last(1, x.dim()); }

  template <class T>
  kernels::Normalization<T> job() const {
    return {rows(), channels(), x.data<T>(), mean.data<T>(), scale.data<T>(), bias.data<T>(), relu};
  }
};

Normalized normalize(const Tensor& x, const BatchNormTensors& tensors,
                     const BatchNormOptions& options, bool relu) {
  const NoGrad no_grad;
  Normalized result{.x = x.array().in_order(order_with_last(1, x.dim())),
                    .mean = tensors.running_mean.array().clone(),
                    .bias = tensors.bias.array().contiguous(),
                    .relu = relu};
  const Tensor variance = tensors.running_var.clone();
  if (options.training) {
    with_float_type(x.dtype(), [&]<class T>(T) {
      kernels::run(kernels::ChannelMoments<T>{result.rows(), result.channels(), result.x.data<T>(),
                                              result.mean.data<T>(), variance.array().data<T>()});
    });
    const auto rows = static_cast<double>(result.rows());
    tensors.running_mean += options.momentum * (Tensor(result.mean) - tensors.running_mean);
    tensors.running_var +=
        options.momentum * (variance * (rows / (rows - 1)) - tensors.running_var);
  }
  const double least_variance = std::max<double>(options.eps, std::numeric_limits<float>::min());
  const Tensor inverse_deviation = rsqrt(variance + least_variance);
  result.inverse_deviation = inverse_deviation.array();
  result.scale = (tensors.weight * inverse_deviation).array();
  return result;
}

// `gate` is the output, where the ReLU's mask cannot be told from the input alone.
auto batch_norm_backward(const Normalized& saved, bool training, const Array& gate) {
  return [=](const Tensor& gradient, InputGradients& inputs) {
    const Array dy = gradient.array().in_order(saved.order());
    const Array dresidual = gate.defined() ? Array::empty_like(dy) : Array();
    const Array dx = inputs.needs(0) ? Array::empty_like(dy) : Array();
    const Array dweight = Array::full({saved.channels()}, 0, dy.dtype());
    const Array dbias = dweight.clone();
    if (saved.rows() > 0) {
      with_float_type(dy.dtype(), [&]<class T>(T) {
        kernels::run(kernels::BatchNormBackward<T>{
            saved.job<T>(), saved.inverse_deviation.data<T>(), training, gate.data<T>(),
            dy.data<T>(), dresidual.data<T>(), dx.data<T>(), dweight.data<T>(), dbias.data<T>()});
      });
    }
    inputs.add(0, dx);
    inputs.add(1, dweight);
    inputs.add(2, dbias);
    inputs.add(3, gate.defined() ? dresidual : dy);
  };
}

}  // namespace

Tensor fused::batch_norm(const Tensor& x, const BatchNormTensors& tensors,
                         const BatchNormOptions& options, const Tensor& residual, bool relu) {
  check_batch_norm(x, tensors, options.training);
  if (residual.defined()) {
    check_same_dtype("batch_norm", x, residual, "residual");
    throw_unless(residual.shape() == x.shape(),
                 "batch_norm: the residual's shape must be the input's, ", x.shape(),
                 ", but it is ", residual.shape());
  }
  const Normalized saved = normalize(x, tensors, options, relu);
  const Array shortcut = residual.defined() ? residual.array().in_order(saved.order()) : Array();
  const Array y = Array::empty(x.shape(), x.dtype(), saved.order());
  with_float_type(x.dtype(), [&]<class T>(T) {
    kernels::run(kernels::BatchNorm<T>{saved.job<T>(), shortcut.data<T>(), y.data<T>()});
  });
  return record_op(
      "batch_norm", y, {x, tensors.weight, tensors.bias, residual},
      batch_norm_backward(saved, options.training, relu && residual.defined() ? y : Array()));
}

Tensor batch_norm(const Tensor& x, const BatchNormTensors& tensors,
                  const BatchNormOptions& options) {
  return fused::batch_norm(x, tensors, options, {}, false);
}

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps) {
  check_same_dtype("layer_norm", x, weight, "weight");
  check_same_dtype("layer_norm", x, bias, "bias");
  const Shape& last = weight.shape();
  throw_unless(
      bias.shape() == last && weight.numel() > 0,
      "layer_norm: the weight and the bias must have one shape that is not empty, but they have ",
      last, " and ", bias.shape());
  throw_unless(
      x.dim() >= last.size() && std::equal(last.begin(), last.end(), x.shape().end() - last.size()),
      "layer_norm: the input's shape must end in ", last, ", but it is ", x.shape());
  const Index columns = weight.numel();
  const Index rows = x.numel() / columns;
  const Array in = x.array().contiguous();
  const Array scale = weight.array().contiguous();
  const Array shift = bias.array().contiguous();
  const Array y = Array::empty(x.shape(), x.dtype());
  const Array moments = Array::empty({rows, 2}, x.dtype());
  with_float_type(x.dtype(), [&]<class T>(T) {
    kernels::run(kernels::LayerNorm<T>{rows, columns, static_cast<T>(eps), in.data<T>(),
                                       scale.data<T>(), shift.data<T>(), y.data<T>(),
                                       moments.data<T>()});
  });
  return record_op("layer_norm", y, {x, weight, bias},
                   [=](const Tensor& gradient, InputGradients& inputs) {
                     const Array dy = gradient.array().contiguous();
                     const Array dx = Array::empty(in.shape(), in.dtype());
                     const Array dweight = Array::full(scale.shape(), 0, in.dtype());
                     const Array dbias = dweight.clone();
                     if (rows > 0) {
                       with_float_type(in.dtype(), [&]<class T>(T) {
                         kernels::run(kernels::LayerNormBackward<T>{
                             rows, columns, in.data<T>(), scale.data<T>(), moments.data<T>(),
                             dy.data<T>(), dx.data<T>(), dweight.data<T>(), dbias.data<T>()});
                       });
                     }
                     inputs.add(0, dx);
                     inputs.add(1, dweight);
                     inputs.add(2, dbias);
                   });
}

}  // namespace gradus
