// Batch and layer normalisation are one function, over different axes:
//
//     y = x̂ weight + bias,   x̂ = (x - mean) / sqrt(variance + eps)
#include "gradus/ops/normalization.hpp"

#include <limits>

#include "array/launch.hpp"
#include "array/reduce.hpp"
#include "autograd/observer.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/math.hpp"
#include "kernels/layer_norm.hpp"
#include "ops/batch_statistics.hpp"
#include "ops/dtypes.hpp"
#include "ops/layout.hpp"
#include "ops/normalization.hpp"

namespace gradus {
namespace ops {
namespace {

// Where the mean and the variance are those of x itself, over `axes`. With g = dy weight:
//
//     dx = (g - mean of g - x̂ mean of g x̂) / sqrt(variance + eps)
//
// It adds that, and returns x̂.
Tensor add_input_gradient(Backward& pass, const Tensor& g, const Axes& axes, double eps) {
  const Tensor& x = pass.input(0);
  const Tensor near_zero = x - x.detach().mean(axes, true);  // which keeps the digits of the spread
  const Tensor centred = near_zero - near_zero.mean(axes, true);
  const Tensor inverse_deviation = rsqrt(square(centred).mean(axes, true) + eps);
  Tensor normalized = centred * inverse_deviation;
  if (pass.needs(0)) {
    const Tensor along = normalized * (g * normalized).mean(axes, true);
    pass.add(0, (g - g.mean(axes, true) - along) * inverse_deviation);
  }
  return normalized;
}

// So that values with no spread become 0, and not NaN.
double above_zero(double eps, DType dtype) {
  return std::max(eps, with_float_type(dtype, []<class T>(T) -> double {
                    return std::numeric_limits<T>::min();
                  }));
}

// Of a row-major x, a weight and a bias.
struct LayerNorm {
  static constexpr const char* name = "layer_norm";
  static constexpr Keep keeps = Keep::first_input | Keep::second_input;

  Array forward(const Array& values, const Array& weight, const Array& bias) {
    const Index columns = weight.numel();
    const Index rows = values.numel() / columns;
    const Array x = values.contiguous();
    const Array scale = weight.contiguous();
    const Array shift = bias.contiguous();
    Array y = Array::empty(x.shape(), x.dtype());
    moments = Array::empty({rows, 2}, x.dtype());
    with_float_type(x.dtype(), [&]<class T>(T) {
      launch({&y, &moments}, {&x, &scale, &shift},
             [=, least = static_cast<T>(eps)](Resources resources, T* y, T* found, const T* x,
                                              const T* scale, const T* shift) {
               kernels::run(kernels::LayerNorm<T>{rows, columns, least, x, scale, shift, y, found,
                                                  resources});
             });
    });
    return y;
  }

  void derivative(Backward& pass) const {
    const Tensor& dy = pass.dy();
    const Tensor& weight = pass.input(1);
    Axes last_axes;
    for (Index back = 1; back <= weight.dim(); ++back) {
      last_axes.push_back(-back);
    }
    const Tensor normalized =
        add_input_gradient(pass, dy * weight, last_axes, above_zero(eps, dy.dtype()));
    pass.add(1, dy * normalized);
    pass.add(2, dy);
  }

  void fused_derivative(Backward& pass) const {
    const Array& x = pass.input(0).array();
    const Array weight = pass.input(1).array().contiguous();
    const Array dy = pass.dy().array().contiguous();
    const Array dx = Array::empty(x.shape(), x.dtype());
    const Array dweight = Array::full(weight.shape(), 0, x.dtype());
    const Array dbias = dweight.clone();
    if (x.numel() > 0) {
      with_float_type(x.dtype(), [&]<class T>(T) {
        kernels::run(kernels::LayerNormBackward<T>{
            moments.shape()[0], weight.numel(), x.data<T>(), weight.data<T>(), moments.data<T>(),
            dy.data<T>(), dx.data<T>(), dweight.data<T>(), dbias.data<T>()});
      });
    }
    pass.add(0, dx);
    pass.add(1, dweight);
    pass.add(2, dbias);
  }

  double eps;
  Array moments = {};  // of each row, noted by forward
};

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

}  // namespace

Array BatchNorm::forward(const Array& x, const Array& weight, const Array& bias, const Array& mean,
                         const Array& variance) {
  noted = ChannelScaling(weight, bias, mean, variance, eps);
  return noted.applied_to(x);
}

void BatchNorm::add_gradients(Backward& pass, const Tensor& dy) const {
  const Axes axes = Dims::counting(dy.dim()).without(1);
  const auto per_channel = [&](const Tensor& values) {
    return values.reshape(Shape::filled(dy.dim(), 1).with(1, dy.size(1)));
  };
  const Tensor g = dy * per_channel(pass.input(1));
  Tensor normalized;
  if (has_batch_statistics) {
    normalized = add_input_gradient(pass, g, axes, eps);
  } else {
    const Tensor inverse_deviation = per_channel(noted.inverse_deviation);
    normalized = (pass.input(0) - per_channel(noted.mean)) * inverse_deviation;
    pass.add(0, g * inverse_deviation);
  }
  pass.add(1, (dy * normalized).sum(axes));
  pass.add(2, dy.sum(axes));
}

void BatchNorm::fused_derivative(Backward& pass) const {
  noted.add_gradients(pass, has_batch_statistics);
}

PreparedBatchNorm prepare_batch_norm(const Tensor& input, const BatchNormTensors& tensors,
                                     const BatchNormOptions& options) {
  check_batch_norm(input, tensors, options.training);
  throw_unless(!options.training || !is_captured(input), "batch_norm: training moves the running ",
               "statistics, so it cannot be captured; pass {.training = is_training()}");
  const Tensor x = in_order(input, order_with_last(1, input.dim()));
  const NoGrad no_grad;
  const Tensor mean = tensors.running_mean.clone();
  const Tensor variance = tensors.running_var.clone();
  if (options.training) {
    find_channel_moments(x.array(), mean.array(), variance.array());
    const auto rows = static_cast<double>(x.shape().without(1).product());
    if (const double momentum = StatisticsMomentum::imposed().value_or(options.momentum);
        momentum != 0) {
      tensors.running_mean += momentum * (mean - tensors.running_mean);
      tensors.running_var += momentum * (variance * (rows / (rows - 1)) - tensors.running_var);
    }
  }
  return {{above_zero(options.eps, DType::f32), options.training}, x, mean, variance};
}

}  // namespace ops

Tensor batch_norm(const Tensor& x, const BatchNormTensors& tensors,
                  const BatchNormOptions& options) {
  const auto [op, images, mean, variance] = ops::prepare_batch_norm(x, tensors, options);
  return apply_op(op, {images, tensors.weight, tensors.bias, mean, variance});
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
  if (weight.dim() == 0) {  // each element is a row
    return layer_norm(x.unsqueeze(-1), weight.unsqueeze(0), bias.unsqueeze(0), eps).squeeze(-1);
  }
  return apply_op(ops::LayerNorm{eps}, {x.contiguous(), weight, bias});
}

}  // namespace gradus
