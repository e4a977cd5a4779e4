#pragma once

#include "kernels/simd/patches.hpp"
#include "kernels/simd/prefetch.hpp"
#include "kernels/simd/product.hpp"

// Any convolution as matrix products, one for each group of channels:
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
        patches_(shape),
        weight_(weight),
        transposed_weight_(pass == Pass::both_gradients ? sums_size() : 0) {
    if (pass == Pass::both_gradients) {
      const Index patch = shape.patch_size();
      parallel_chunks(shape.out_channels, panel_width<T>, 3 * patch, [&](Index first, Index count) {
        transpose(weight + first, shape.out_channels, patch, count,
                  &transposed_weight_[first * patch], patch);
      });
    }
  }

  Index images_at_once() const { return patches_.images_at_once; }

  Index sums_size() const { return shape_.patch_size() * shape_.out_channels; }

  void forward(Index images, const T* x, const T* bias, bool relu, T* y,
               const Prefetch& /*ahead*/) const {
    patches_.reading(x, images, [&](const T* framed) {
      for (Index group = 0; group < shape_.groups; ++group) {
        const Index first = group * group_outputs();
        multiply({pixels(images), shape_.patch_size(), group_outputs()},
                 Operand<T, Table>{framed + group * group_inputs(), pixel_table(), tap_table()},
                 StridedMatrix<T>{weight_ + first, shape_.out_channels, 1},
                 Output<T>{.data = y + first,
                           .stride = shape_.out_channels,
                           .bias = bias == nullptr ? nullptr : bias + first,
                           .relu = relu});
      }
    });
  }

  void backward(Index images, const T* x, const T* dy, T* dx, T* sums, bool accumulate,
                const Prefetch& /*ahead*/) const {
    if (sums != nullptr) {
      patches_.reading(x, images, [&](const T* framed) {
        weight_gradient(images, framed, dy, sums, accumulate);
      });
    }
    if (dx != nullptr && patches_are_pixels()) {
      multiply({pixels(images), shape_.out_channels, shape_.in_channels},
               Operand<T, Stride>{dy, {shape_.out_channels}, {1}},
               StridedMatrix<T>{transposed_weight_.data(), shape_.in_channels, 1},
               Output<T>{.data = dx, .stride = shape_.in_channels});
    } else if (dx != nullptr) {
      patches_.adding_up(dx, images, [&](T* framed) { input_gradient(images, dy, framed); });
    }
  }

  void finish_weight_gradient(const T* sums, T* dweight) const {
    parallel_chunks(sums_size(), rows_per_task(1), 2, [&](Index first, Index count) {
      copy_values(sums + first, count, dweight + first);
    });
  }

 private:
  Index group_inputs() const { return shape_.in_channels / shape_.groups; }
  Index group_outputs() const { return shape_.out_channels / shape_.groups; }
  Index pixels(Index images) const { return images * shape_.window.output_pixels(); }
  Table pixel_table() const { return {patches_.pixel_offsets.data()}; }
  Table tap_table() const { return {patches_.tap_offsets.data()}; }

  // Then nothing overlaps, and the product is dx itself.
  bool patches_are_pixels() const {
    const auto plain = [](const Slide& slide) {
      return slide.size == 1 && slide.stride == 1 && slide.padding == 0;
    };
    return shape_.groups == 1 && plain(shape_.window.rows) && plain(shape_.window.columns);
  }

  void weight_gradient(Index images, const T* framed, const T* dy, T* sums, bool accumulate) const {
    for (Index group = 0; group < shape_.groups; ++group) {
      const Index first = group * group_outputs();
      multiply(
          {shape_.patch_size(), pixels(images), group_outputs()},
          Operand<T, Table>{framed + group * group_inputs(), tap_table(), pixel_table()},
          StridedMatrix<T>{dy + first, shape_.out_channels, 1},
          Output<T>{.data = sums + first, .stride = shape_.out_channels, .accumulate = accumulate});
    }
  }

  void input_gradient(Index images, const T* dy, T* framed) const {
    constexpr Index most_pixels = 192;
    const Index patch = shape_.patch_size();
    const Index stride = padded<T>(patch);
    const Index parts = pieces_in(pixels(images), most_pixels);
    const Scratch<T> rows(most_pixels * stride);
    for (Index group = 0; group < shape_.groups; ++group) {
      const Index channel = group * group_outputs();
      for (Index part = 0; part < parts; ++part) {
        const Span span = Span{0, pixels(images)}.part(part, parts);
        multiply({span.size(), group_outputs(), patch},
                 Operand<T, Stride>{
                     dy + span.first * shape_.out_channels + channel, {shape_.out_channels}, {1}},
                 StridedMatrix<T>{transposed_weight_.data() + channel * patch, patch, 1},
                 Output<T>{.data = rows.data(), .stride = stride});
        add_onto_patches(rows.data(), stride, span, framed + group * group_inputs());
      }
    }
  }

  // Neighbouring patches overlap, and a load that overlaps a recent store must wait for it.
  // So this goes through the pixels in a few interleaved turns.
  void add_onto_patches(const T* rows, Index stride, Span pixels, T* framed) const {
    constexpr Index turns = 8;
    const bool rows_adjoin = shape_.groups == 1 && shape_.window.columns.dilation == 1;
    const Index run = group_inputs() * (rows_adjoin ? shape_.window.columns.size : 1);
    const Table pixel_offset = pixel_table();
    for (Index tap = 0, patch = shape_.patch_size(); tap < patch; tap += run) {
      T* const corner = framed + tap_table()(tap);
      for (Index turn = pixels.first; turn < pixels.first + turns; ++turn) {
        for (Index pixel = turn; pixel < pixels.end; pixel += turns) {
          add_values(rows + (pixel - pixels.first) * stride + tap, run,
                     corner + pixel_offset(pixel));
        }
      }
    }
  }

  ConvShape shape_;
  Patches patches_;
  const T* weight_;
  Scratch<T> transposed_weight_;
};

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
