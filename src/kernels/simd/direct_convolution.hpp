#pragma once

#include "kernels/convolution.hpp"
#include "kernels/simd/padding.hpp"
#include "kernels/simd/prefetch.hpp"
#include "kernels/simd/product.hpp"

// Any convolution as matrix products. The matrix of patches is never built: its element
// (pixel, tap) is at pixel_offsets[pixel] + tap_offsets[tap] in the padded images.
//
//   y       = patches weight
//   dweight = patches' dy
//   dx      = dy weight', with each row added back onto its patch
namespace gradus::kernels {
inline namespace GRADUS_KERNEL_ISA {

template <class T>
class DirectConvolution {
 public:
  DirectConvolution(const ConvShape& shape, const T* weight, Pass pass)
      : shape_(shape),
        frame_{shape.window.rows.input,
               shape.window.columns.input,
               shape.in_channels,
               shape.window.rows.padding,
               shape.window.columns.padding,
               shape.window.rows.padded_input(),
               shape.window.columns.padded_input()},
        weight_(weight),
        transposed_weight_(pass == Pass::both_gradients ? weight_gradient_size() : 0),
        pixel_offsets_(images_at_once() * shape.window.output_pixels()),
        tap_offsets_(shape.patch_size()) {
    list_offsets();
    if (pass == Pass::both_gradients) {
      transpose(weight, shape.out_channels, shape.patch_size(), shape.out_channels,
                transposed_weight_.data(), shape.patch_size());
    }
  }

  Index images_at_once() const {
    constexpr Index pixels_wanted = 256;
    return std::min(shape_.images, pieces_in(pixels_wanted, shape_.window.output_pixels()));
  }

  Index weight_gradient_size() const { return shape_.patch_size() * shape_.out_channels; }

  void forward(Index images, const T* x, const T* bias, bool relu, T* y,
               const Prefetch& /*ahead*/) const {
    const Scratch<T> buffer(framed_size(images));
    const T* framed = frame(images, x, buffer.data());
    for (Index group = 0; group < shape_.groups; ++group) {
      const Index first = group * group_outputs();
      multiply({pixels(images), shape_.patch_size(), group_outputs()},
               Operand<T, Table>{
                   framed + group * group_inputs(), {pixel_offsets_.data()}, {tap_offsets_.data()}},
               StridedMatrix<T>{weight_ + first, shape_.out_channels, 1},
               Output<T>{.data = y + first,
                         .stride = shape_.out_channels,
                         .bias = bias == nullptr ? nullptr : bias + first,
                         .relu = relu});
    }
  }

  void backward(Index images, const T* x, const T* dy, T* dx, T* dweight, bool accumulate,
                const Prefetch& /*ahead*/) const {
    if (dweight != nullptr) {
      weight_gradient(images, x, dy, dweight, accumulate);
    }
    if (dx != nullptr) {
      input_gradient(images, dy, dx);
    }
  }

  void finish_weight_gradient(const T* sum, T* dweight) const {
    parallel_chunks(weight_gradient_size(), rows_per_task(1), 2, [&](Index first, Index count) {
      copy_values(sum + first, count, dweight + first);
    });
  }

 private:
  Index group_inputs() const { return shape_.in_channels / shape_.groups; }
  Index group_outputs() const { return shape_.out_channels / shape_.groups; }
  Index pixels(Index images) const { return images * shape_.window.output_pixels(); }
  Index framed_size(Index images) const { return frame_.has_border() ? images * frame_.size() : 0; }

  const T* frame(Index images, const T* x, T* buffer) const {
    if (!frame_.has_border()) {
      return x;
    }
    frame_.pad(x, images, buffer);
    return buffer;
  }

  void list_offsets() {
    const auto& [down, across] = shape_.window;
    Index* next = pixel_offsets_.data();
    for (Index image = 0; image < images_at_once(); ++image) {
      for (Index row = 0; row < down.output; ++row) {
        for (Index column = 0; column < across.output; ++column) {
          *next++ = frame_.offset(image, row * down.stride, column * across.stride);
        }
      }
    }
    next = tap_offsets_.data();
    for (Index row = 0; row < down.size; ++row) {
      for (Index column = 0; column < across.size; ++column) {
        for (Index channel = 0; channel < group_inputs(); ++channel) {
          *next++ = frame_.offset(0, row * down.dilation, column * across.dilation) + channel;
        }
      }
    }
  }

  void weight_gradient(Index images, const T* x, const T* dy, T* dweight, bool accumulate) const {
    const Scratch<T> buffer(framed_size(images));
    const T* framed = frame(images, x, buffer.data());
    for (Index group = 0; group < shape_.groups; ++group) {
      const Index first = group * group_outputs();
      multiply(
          {shape_.patch_size(), pixels(images), group_outputs()},
          Operand<T, Table>{
              framed + group * group_inputs(), {tap_offsets_.data()}, {pixel_offsets_.data()}},
          StridedMatrix<T>{dy + first, shape_.out_channels, 1},
          Output<T>{
              .data = dweight + first, .stride = shape_.out_channels, .accumulate = accumulate});
    }
  }

  void input_gradient(Index images, const T* dy, T* dx) const {
    constexpr Index pixels_at_once = 96;
    const Index patch = shape_.patch_size();
    const bool rows_adjoin = shape_.groups == 1 && shape_.window.columns.dilation == 1;
    const Index run = group_inputs() * (rows_adjoin ? shape_.window.columns.size : 1);
    const Scratch<T> patches(pixels_at_once * patch);
    const Scratch<T> buffer(framed_size(images));
    T* framed = frame_.has_border() ? buffer.data() : dx;
    vector(framed, images * frame_.size()).setZero();

    for (Index group = 0; group < shape_.groups; ++group) {
      const Index channel = group * group_outputs();
      for (Index first = 0; first < pixels(images); first += pixels_at_once) {
        const Index count = std::min(pixels_at_once, pixels(images) - first);
        multiply({count, group_outputs(), patch},
                 Operand<T, Stride>{
                     dy + first * shape_.out_channels + channel, {shape_.out_channels}, {1}},
                 StridedMatrix<T>{transposed_weight_.data() + channel * patch, patch, 1},
                 Output<T>{.data = patches.data(), .stride = patch});
        for (Index pixel = 0; pixel < count; ++pixel) {
          T* corner = framed + pixel_offsets_[first + pixel] + group * group_inputs();
          for (Index tap = 0; tap < patch; tap += run) {
            add_values(&patches[pixel * patch + tap], run, corner + tap_offsets_[tap]);
          }
        }
      }
    }
    if (frame_.has_border()) {
      frame_.crop(framed, images, dx);
    }
  }

  ConvShape shape_;
  Frame frame_;
  const T* weight_;
  Scratch<T> transposed_weight_;
  Scratch<Index> pixel_offsets_;
  Scratch<Index> tap_offsets_;
};

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
