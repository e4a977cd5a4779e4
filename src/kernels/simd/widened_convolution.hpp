#pragma once

#include "kernels/simd/direct_convolution.hpp"

// With very few output channels, most lanes of a packet would be idle. But a few neighbouring
// pixels, taken as one pixel with that many times the channels, are the output of another
// convolution: its kernel holds a shifted copy of the weights for each of them, and zeros between.
namespace gradus::kernels {
inline namespace GRADUS_KERNEL_ISA {

template <class T>
class WidenedConvolution {
 public:
  static bool suits(const ConvShape& shape) {
    return shape.groups == 1 && shape.window.columns.dilation == 1 && copies_for(shape) > 1;
  }

  WidenedConvolution(const ConvShape& shape, const T* weight, Pass pass)
      : shape_(shape),
        copies_(copies_for(shape)),
        wide_(widened()),
        wide_weight_(wide_.patch_size() * wide_.out_channels),
        direct_(wide_, spread(weight), pass) {}

  Index images_at_once() const { return direct_.images_at_once(); }

  Index sums_size() const { return direct_.sums_size(); }

  void forward(Index images, const T* x, const T* bias, bool relu, T* y,
               const Prefetch& ahead) const {
    T wide_bias[lanes<T>];
    for (Index i = 0; bias != nullptr && i < wide_.out_channels; ++i) {
      wide_bias[i] = bias[i % shape_.out_channels];
    }
    direct_.forward(images, x, bias != nullptr ? wide_bias : nullptr, relu, y, ahead);
  }

  void backward(Index images, const T* x, const T* dy, T* dx, T* sums, bool accumulate,
                const Prefetch& ahead) const {
    direct_.backward(images, x, dy, dx, sums, accumulate, ahead);
  }

  void finish_weight_gradient(const T* sums, T* dweight) const {
    vector(dweight, shape_.patch_size() * shape_.out_channels).setZero();
    for_each_copy([&](Index narrow, Index wide) {
      add_values(sums + wide, shape_.out_channels, dweight + narrow);
    });
  }

 private:
  // The most pixels that fit in a packet and divide a row, if their windows overlap at all.
  static Index copies_for(const ConvShape& shape) {
    const Slide& across = shape.window.columns;
    Index copies = across.stride < across.size ? lanes<T> / shape.out_channels : 1;
    while (copies > 1 && across.output % copies != 0) {
      --copies;
    }
    return copies;
  }

  ConvShape widened() const {
    ConvShape wide = shape_;
    Slide& across = wide.window.columns;
    wide.out_channels *= copies_;
    across.size += (copies_ - 1) * across.stride;
    across.stride *= copies_;
    across.output /= copies_;
    return wide;
  }

  // Calls `visit(offset in the weight, offset in the wide weight)` for each row of output channels.
  template <class Visit>
  void for_each_copy(const Visit& visit) const {
    const Index line = shape_.window.columns.size * shape_.in_channels;
    const Index wide_line = wide_.window.columns.size * shape_.in_channels;
    for (Index copy = 0; copy < copies_; ++copy) {
      const Index shift = copy * shape_.window.columns.stride * shape_.in_channels;
      for (Index row = 0; row < shape_.window.rows.size; ++row) {
        for (Index i = 0; i < line; ++i) {
          visit((row * line + i) * shape_.out_channels,
                ((row * wide_line + shift + i) * copies_ + copy) * shape_.out_channels);
        }
      }
    }
  }

  const T* spread(const T* weight) const {
    vector(wide_weight_.data(), wide_.patch_size() * wide_.out_channels).setZero();
    for_each_copy([&](Index narrow, Index wide) {
      copy_values(weight + narrow, shape_.out_channels, &wide_weight_[wide]);
    });
    return wide_weight_.data();
  }

  ConvShape shape_;
  Index copies_;
  ConvShape wide_;
  Scratch<T> wide_weight_;
  DirectConvolution<T> direct_;
};

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
