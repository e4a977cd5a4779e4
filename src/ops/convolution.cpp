// A convolution is linear in its input and in its weight. So are its two gradients, and the
// derivatives of any of the three ops are the other two.
#include "gradus/ops/convolution.hpp"

#include "autograd/observer.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/join.hpp"
#include "gradus/ops/matmul.hpp"
#include "ops/convolution.hpp"
#include "ops/convolution_kernels.hpp"
#include "ops/dtypes.hpp"
#include "ops/images.hpp"
#include "ops/layout.hpp"

namespace gradus {
namespace ops {
namespace {

using kernels::ConvShape;

// The plain function, which the kernels are quicker forms of: each output pixel is the filters
// times the patch of the input that lies under them.
Tensor plain_conv2d(const ConvShape& shape, const Tensor& x, const Tensor& weight,
                    const Tensor& bias) {
  const auto& [rows, columns] = shape.window;
  const auto under_tap = [](const Tensor& images, Index axis, const kernels::Slide& slide,
                            Index tap) {
    const Index first = tap * slide.dilation;
    return images.slice(axis, first, first + (slide.output - 1) * slide.stride + 1, slide.stride);
  };
  const Tensor padded = pad(x, {columns.padding, columns.padding, rows.padding, rows.padding});
  std::vector<Tensor> taps;
  for (Index r = 0; r < rows.size; ++r) {
    for (Index c = 0; c < columns.size; ++c) {
      taps.push_back(under_tap(under_tap(padded, 2, rows, r), 3, columns, c));
    }
  }
  const Tensor patches = stack(taps, 2).reshape(
      {shape.images, shape.groups, shape.patch_size(), shape.window.output_pixels()});
  const Tensor filters = weight.reshape({shape.groups, -1, shape.patch_size()});
  const Tensor y = matmul(filters, patches)
                       .reshape(output_shape(shape.images, shape.out_channels, shape.window));
  return bias.defined() ? y + bias.reshape({-1, 1, 1}) : y;
}

// Of dy and the weight: each pixel of dy, times the filters, is added to the patch it came from.
struct InputGradient {
  static constexpr const char* name = "conv2d_input_gradient";
  static constexpr Keep keeps = Keep::inputs;

  Array forward(const Array& dy, const Array& weight) const {
    return input_gradient(shape, dy, weight);
  }
  void derivative(Backward& pass) const;

  ConvShape shape;
};

// Of x and dy: the sum of the patches, each times its pixel of dy.
struct WeightGradient {
  static constexpr const char* name = "conv2d_weight_gradient";
  static constexpr Keep keeps = Keep::inputs;

  Array forward(const Array& x, const Array& dy) const { return weight_gradient(shape, x, dy); }
  void derivative(Backward& pass) const;

  ConvShape shape;
};

void InputGradient::derivative(Backward& pass) const {
  if (pass.needs(0)) {
    pass.add(0, apply_op(Conv2d{shape}, {pass.dy(), pass.input(1), Tensor()}));
  }
  if (pass.needs(1)) {
    pass.add(1, apply_op(WeightGradient{shape}, {pass.dy(), pass.input(0)}));
  }
}

void WeightGradient::derivative(Backward& pass) const {
  if (pass.needs(0)) {
    pass.add(0, apply_op(InputGradient{shape}, {pass.input(1), pass.dy()}));
  }
  if (pass.needs(1)) {
    pass.add(1, apply_op(Conv2d{shape}, {pass.input(0), pass.dy(), Tensor()}));
  }
}

}  // namespace

Array Conv2d::forward(const Array& x, const Array& weight, const Array& bias) const {
  return convolve(shape, x, weight, bias).y;
}

void Conv2d::add_gradients(Backward& pass, const Tensor& dy) const {
  if (pass.needs(0)) {
    pass.add(0, apply_op(InputGradient{shape}, {dy, pass.input(1)}));
  }
  if (pass.needs(1)) {
    pass.add(1, apply_op(WeightGradient{shape}, {pass.input(0), dy}));
  }
  if (pass.needs(2)) {
    pass.add(2, dy.sum({0, 2, 3}));
  }
}

void Conv2d::fused_derivative(Backward& pass) const {
  add_all_gradients(shape, {}, pass);
}

kernels::ConvShape checked_conv_shape(const Tensor& x, const Tensor& weight, const Tensor& bias,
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

}  // namespace ops

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
              const ConvOptions& options) {
  const kernels::ConvShape shape = ops::checked_conv_shape(x, weight, bias, options);
  if (is_captured(weight) || is_captured(bias)) {  // filters that vary cannot be prepared
    return ops::in_order(ops::plain_conv2d(shape, x, weight, bias), channels_last());
  }
  return apply_op(ops::Conv2d{shape}, {ops::in_order(x, channels_last()), weight, bias});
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
