#pragma once

#include "kernels/simd/patches.hpp"
#include "kernels/simd/prefetch.hpp"

// A convolution in which each channel has a filter of its own. There is no product to tile: a
// packet holds one pixel's channels, and a few pixels or taps at a time keep the multipliers busy.
namespace gradus::kernels {
inline namespace GRADUS_KERNEL_ISA {

template <class T>
class DepthwiseConvolution {
 public:
  static bool suits(const ConvShape& shape) {
    return shape.groups > 1 && shape.groups == shape.in_channels &&
           shape.groups == shape.out_channels;
  }

  DepthwiseConvolution(const ConvShape& shape, const T* weight, Pass /*pass*/)
      : shape_(shape), patches_(shape), weight_(weight) {}

  Index images_at_once() const { return patches_.images_at_once; }

  Index sums_size() const { return shape_.window.taps() * shape_.groups; }

  void forward(Index images, const T* x, const T* bias, bool relu, T* y,
               const Prefetch& /*ahead*/) const {
    const Offsets pixels = pixel_offsets(images);
    patches_.reading(x, images, [&](const T* framed) {
      dot_products(
          framed, pixels, tap_offsets(), weight_,
          [=, channels = shape_.groups](Index pixel, Index channel, Packet<T> sum, Index count) {
            if (bias != nullptr) {
              sum += load(bias + channel, count);
            }
            store(y + pixel * channels + channel, relu ? rectify(sum) : sum, count);
          });
    });
  }

  void backward(Index images, const T* x, const T* dy, T* dx, T* sums, bool accumulate,
                const Prefetch& /*ahead*/) const {
    const Offsets pixels = pixel_offsets(images);
    if (sums != nullptr) {
      patches_.reading(x, images, [&](const T* framed) {
        dot_products(
            framed, tap_offsets(), pixels, dy,
            [=, channels = shape_.groups](Index tap, Index channel, Packet<T> sum, Index count) {
              T* place = sums + tap * channels + channel;
              store(place, accumulate ? sum + load(place, count) : sum, count);
            });
      });
    }
    if (dx != nullptr) {
      patches_.adding_up(dx, images, [&](T* framed) { spread(dy, pixels, framed); });
    }
  }

  void finish_weight_gradient(const T* sums, T* dweight) const {
    copy_values(sums, sums_size(), dweight);
  }

 private:
  struct Offsets {
    const Index* at;
    Index size;
  };

  Offsets pixel_offsets(Index images) const {
    return {patches_.pixel_offsets.data(), images * shape_.window.output_pixels()};
  }
  Offsets tap_offsets() const { return {patches_.tap_offsets.data(), shape_.window.taps()}; }

  // For each output i and each channel, the sum over j of framed[outputs[i] + terms[j]] factors[j].
  template <class Sink>
  void dot_products(const T* framed, Offsets outputs, Offsets terms, const T* factors,
                    const Sink sink) const {
    constexpr int together = 5;
    const Index channels = shape_.groups;
    for (Index first = 0; first < outputs.size; first += together) {
      for_each_packet<T>(channels, [&](Index channel, auto count) {
        const T* starts[together];
        Packet<T> sums[together] = {};
        for (int i = 0; i < together; ++i) {
          starts[i] = framed + outputs.at[std::min(first + i, outputs.size - 1)] + channel;
        }
        for (Index term = 0; term < terms.size; ++term) {
          const Packet<T> factor = load(factors + term * channels + channel, count);
          for (int i = 0; i < together; ++i) {
            sums[i] = multiply_add(load(starts[i] + terms.at[term], count), factor, sums[i]);
          }
        }
        for (int i = 0; i < together; ++i) {
          if (first + i < outputs.size) {
            sink(first + i, channel, sums[i], count);
          }
        }
      });
    }
  }

  void spread(const T* dy, Offsets pixels, T* framed) const {
    const Index channels = shape_.groups;
    const Offsets taps = tap_offsets();
    const T* const weight = weight_;
    for (Index pixel = 0; pixel < pixels.size; ++pixel) {
      for_each_packet<T>(channels, [&](Index channel, auto count) {
        const Packet<T> gradient = load(dy + pixel * channels + channel, count);
        T* const corner = framed + pixels.at[pixel] + channel;
        for (Index tap = 0; tap < taps.size; ++tap) {
          T* const place = corner + taps.at[tap];
          store(place,
                multiply_add(gradient, load(weight + tap * channels + channel, count),
                             load(place, count)),
                count);
        }
      });
    }
  }

  ConvShape shape_;
  Patches patches_;
  const T* weight_;
};

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
