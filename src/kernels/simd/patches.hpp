#pragma once

#include "kernels/convolution.hpp"
#include "kernels/simd/padding.hpp"

namespace gradus::kernels {
inline namespace GRADUS_KERNEL_ISA {

// Where the patches of a few images are. The matrix of patches is never built: its element
// (pixel, tap) is at pixel_offsets[pixel] + tap_offsets[tap] in the padded images.
class Patches {
 public:
  explicit Patches(const ConvShape& shape)
      : images_at_once(
            std::min(shape.images, pieces_in(pixels_wanted, shape.window.output_pixels()))),
        pixel_offsets(images_at_once * shape.window.output_pixels()),
        tap_offsets(shape.patch_size()),
        frame_(frame_of(shape, shape.window.rows.padded_input(),
                        shape.window.columns.padded_input())) {
    const auto& [down, across] = shape.window;
    Index* next = pixel_offsets.data();
    for (Index image = 0; image < images_at_once; ++image) {
      for (Index row = 0; row < down.output; ++row) {
        for (Index column = 0; column < across.output; ++column) {
          *next++ = frame_.offset(image, row * down.stride, column * across.stride);
        }
      }
    }
    next = tap_offsets.data();
    for (Index row = 0; row < down.size; ++row) {
      for (Index column = 0; column < across.size; ++column) {
        for (Index channel = 0; channel < shape.in_channels / shape.groups; ++channel) {
          *next++ = frame_.offset(0, row * down.dilation, column * across.dilation) + channel;
        }
      }
    }
  }

  // Calls `read(the padded images)`.
  template <class T, class Read>
  void reading(const T* x, Index images, const Read& read) const {
    if (!frame_.has_border()) {
      return read(x);
    }
    const Scratch<T> framed(images * frame_.size());
    frame_.pad(x, images, framed.data());
    read(framed.data());
  }

  // Calls `add(padded images of zeros)`, and leaves what it added to them in `dx`.
  template <class T, class Add>
  void adding_up(T* dx, Index images, const Add& add) const {
    const Scratch<T> buffer(frame_.has_border() ? images * frame_.size() : 0);
    T* framed = frame_.has_border() ? buffer.data() : dx;
    vector(framed, images * frame_.size()).setZero();
    add(framed);
    if (frame_.has_border()) {
      frame_.crop(framed, images, dx);
    }
  }

  const Index images_at_once;
  const Scratch<Index> pixel_offsets;
  const Scratch<Index> tap_offsets;

 private:
  static constexpr Index pixels_wanted = 256;

  Frame frame_;
};

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
