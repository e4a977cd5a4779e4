#include "gradus/ops/convolution.hpp"

#include "kernels/convolution.hpp"
#include "ops/evaluate.hpp"
#include "ops/fused.hpp"
#include "ops/images.hpp"

namespace gradus {
namespace {

kernels::ConvShape checked_shape(const Tensor& x, const Tensor& weight, const Tensor& bias,
                                 const ConvOptions& options) {
  check_images("conv2d", x);
  check_same_dtype("conv2d", x, weight, "weight");
  check_same_dtype("conv2d", x, bias, "bias");
  throw_unless(weight.dim() == 4 && weight.numel() > 0,
               "conv2d: the weight must be [out, in / groups, height, width], but its shape is ",
               weight.shape());
  const Index outputs = weight.size(0);
  throw_unless(options.groups > 0 && outputs % options.groups == 0, "conv2d: the ", outputs,
               " output channels do not split into ", options.groups, " groups");
  const Index channels = weight.size(1) * options.groups;
  throw_unless(x.size(1) == channels, "conv2d: the input must have ", channels,
               " channels, but its shape is ", x.shape());
  if (bias.defined()) {
    throw_unless(bias.shape() == Shape{outputs}, "conv2d: the bias must be [", outputs,
                 "], but its shape is ", bias.shape());
  }
  return {.images = x.size(0),
          .in_channels = channels,
          .out_channels = outputs,
          .groups = options.groups,
          .window = checked_window("conv2d", x.shape(), {weight.size(2), weight.size(3)},
                                   options.stride, options.padding, options.dilation)};
}

auto conv2d_backward(const kernels::ConvShape& shape, const Array& x, const Array& weight,
                     const Array& gate) {
  return [=](const Tensor& gradient, InputGradients& inputs) {
    const Array dy = gradient.array().in_order(channels_last());
    const auto if_needed = [&](std::size_t input, const Shape& sizes, const Dims& order) {
      if (!inputs.needs(input)) {
        return Array();
      }
      return shape.images == 0 ? Array::full(sizes, 0, x.dtype())
                               : Array::empty(sizes, x.dtype(), order);
    };
    const Array dx = if_needed(0, x.shape(), channels_last());
    const Array dweight = if_needed(1, weight.shape(), outputs_last());
    const Array dbias = if_needed(2, {shape.out_channels}, {0});
    if (shape.images > 0) {
      with_float_type(x.dtype(), [&]<class T>(T) {
        kernels::run(kernels::ConvolveBackward<T>{shape, x.data<T>(), weight.data<T>(),
                                                  gate.data<T>(), dy.data<T>(), dx.data<T>(),
                                                  dweight.data<T>(), dbias.data<T>()});
      });
    }
    inputs.add(0, dx);
    inputs.add(1, dweight);
    inputs.add(2, dbias);
  };
}

}  // namespace

Tensor fused::conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
                     const ConvOptions& options, bool relu,
                     const std::optional<PoolOptions>& max_pool) {
  kernels::ConvShape shape = checked_shape(x, weight, bias, options);
  Shape sizes = output_shape(shape.images, shape.out_channels, shape.window);
  shape.relu = relu;
  if (max_pool) {
    shape.pooled = true;
    shape.pool = checked_pool_window("max_pool2d", sizes, *max_pool);
    sizes = output_shape(shape.images, shape.out_channels, shape.pool);
  }
  const Array images = x.array().in_order(channels_last());
  const Array filters = weight.array().in_order(outputs_last());
  const Array offsets = contiguous_if_defined(bias);
  const Array y = Array::empty(sizes, x.dtype(), channels_last());
  const Array winners = max_pool ? Array::empty_like(y) : Array();
  if (shape.images > 0) {
    with_float_type(x.dtype(), [&]<class T>(T) {
      kernels::run(kernels::Convolve<T>{shape, images.data<T>(), filters.data<T>(),
                                        offsets.data<T>(), y.data<T>(), winners.data<T>()});
    });
  }
  return record_op("conv2d", y, {x, weight, bias},
                   conv2d_backward(shape, images, filters, relu && !max_pool ? y : winners));
}

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
              const ConvOptions& options) {
  return fused::conv2d(x, weight, bias, options, false, std::nullopt);
}

Tensor conv1d(const Tensor& x, const Tensor& weight, const Tensor& bias,
              const ConvOptions& options) {
  throw_unless(weight.dim() == 3,
               "conv1d: the weight must be [out, in / groups, kernel], but its shape is ",
               weight.shape());
  const Tensor rows = as_images("conv1d", x);
  return conv2d(rows, weight.unsqueeze(2), bias, along_a_row("conv1d", options)).squeeze(2);
}

}  // namespace gradus
