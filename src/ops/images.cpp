#include "ops/images.hpp"

#include "ops/dtypes.hpp"

namespace gradus {
namespace {

constexpr Index largest_setting = Index{1} << 24;

kernels::Slide checked_slide(std::string_view op, const Shape& images, kernels::Slide slide) {
  const auto check = [&](std::string_view name, Index value, Index least) {
    throw_unless(value >= least && value <= largest_setting, op, ": the ", name, " must be from ",
                 least, " to ", Index{largest_setting}, ", but it is ", value);
  };
  check("kernel size", slide.size, 1);
  check("stride", slide.stride, 1);
  check("padding", slide.padding, 0);
  check("dilation", slide.dilation, 1);
  const Index reach = (slide.size - 1) * slide.dilation + 1;
  throw_unless(slide.input > 0 && reach <= slide.padded_input(), op, ": the kernel spans ", reach,
               " positions, but the input ", images, " has only ", slide.padded_input(),
               " with its padding");
  slide.output = (slide.padded_input() - reach) / slide.stride + 1;
  return slide;
}

Index one_number(std::string_view op, std::string_view name, Sides setting) {
  throw_unless(setting.height == setting.width, op, ": a sequence has one axis, so the ", name,
               " must be one number, but it is {", setting.height, ", ", setting.width, "}",
               name == "padding" ? "; to pad its ends differently, use pad(x, {left, right})" : "");
  return setting.width;
}

}  // namespace

void check_images(std::string_view op, const Tensor& x) {
  check_floating(op, x);
  throw_unless(x.dim() == 4, op,
               ": the input must be [batch, channels, height, width], but its shape is ",
               x.shape());
}

Tensor as_images(std::string_view op, const Tensor& x) {
  throw_unless(x.dim() == 3, op, ": the input must be [batch, channels, length], but its shape is ",
               x.shape());
  return x.unsqueeze(2);
}

ConvOptions along_a_row(std::string_view op, const ConvOptions& options) {
  return {.stride = {1, one_number(op, "stride", options.stride)},
          .padding = {0, one_number(op, "padding", options.padding)},
          .dilation = {1, one_number(op, "dilation", options.dilation)},
          .groups = options.groups};
}

PoolOptions along_a_row(std::string_view op, const PoolOptions& options) {
  return {.kernel = {1, one_number(op, "kernel size", options.kernel)},
          .stride = {1, one_number(op, "stride", options.stride)},
          .padding = {0, one_number(op, "padding", options.padding)}};
}

kernels::Window checked_window(std::string_view op, const Shape& images, Sides kernel, Sides stride,
                               Sides padding, Sides dilation) {
  return {
      checked_slide(op, images,
                    {images[2], 0, kernel.height, stride.height, padding.height, dilation.height}),
      checked_slide(op, images,
                    {images[3], 0, kernel.width, stride.width, padding.width, dilation.width})};
}

kernels::Window checked_pool_window(std::string_view op, const Shape& images,
                                    const PoolOptions& options) {
  const auto& [kernel, stride, padding] = options;
  const Sides step{stride.height == 0 ? kernel.height : stride.height,
                   stride.width == 0 ? kernel.width : stride.width};
  const kernels::Window window = checked_window(op, images, kernel, step, padding, 1);
  for (const kernels::Slide& slide : {window.rows, window.columns}) {
    throw_unless(2 * slide.padding <= slide.size, op, ": the padding, ", slide.padding,
                 ", must be at most half the kernel's size, ", slide.size);
  }
  return window;
}

kernels::Window checked_adaptive_window(std::string_view op, const Shape& images, Sides size) {
  throw_unless(size.height > 0 && size.width > 0, op,
               ": the output's sizes must be positive, but they are ",
               Shape{size.height, size.width});
  kernels::Window window = checked_window(op, images, {images[2], images[3]}, 1, 0, 1);
  window.rows.output = size.height;
  window.columns.output = size.width;
  return window;
}

}  // namespace gradus
