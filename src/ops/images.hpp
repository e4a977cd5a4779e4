#pragma once

#include "gradus/ops/convolution.hpp"
#include "gradus/ops/pooling.hpp"
#include "kernels/window.hpp"

// What convolution and pooling share.
namespace gradus {

// Memory orders, under PyTorch's shapes [batch, channels, height, width] and [out, in, h, w].
inline Dims channels_last() {
  return {0, 2, 3, 1};
}
inline Dims outputs_last() {
  return {2, 3, 1, 0};
}

void check_images(std::string_view op, const Tensor& x);

// Sequences [batch, channels, length] as images one row high.
Tensor as_images(std::string_view op, const Tensor& x);

// The settings of a sequence's op, for that image. A sequence has one axis, so a pair is an error.
ConvOptions along_a_row(std::string_view op, const ConvOptions& options);
PoolOptions along_a_row(std::string_view op, const PoolOptions& options);

// How a kernel slides over images of the shape `images`, once the sizes are known to make sense.
kernels::Window checked_window(std::string_view op, const Shape& images, Sides kernel, Sides stride,
                               Sides padding, Sides dilation);
kernels::Window checked_pool_window(std::string_view op, const Shape& images,
                                    const PoolOptions& options);
kernels::Window checked_adaptive_window(std::string_view op, const Shape& images, Sides size);

inline Shape output_shape(Index batch, Index channels, const kernels::Window& window) {
  return {batch, channels, window.rows.output, window.columns.output};
}

}  // namespace gradus
