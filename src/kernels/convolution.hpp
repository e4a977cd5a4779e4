#pragma once

#include "kernels/job.hpp"
#include "kernels/window.hpp"

namespace gradus::kernels {

// Weights lie as [window rows, window columns, in_channels / groups, out_channels].
struct ConvShape {
  Index images, in_channels, out_channels, groups;
  Window window;

  // The layers that follow, if they are to run while the convolution's output is in the cache.
  bool relu = false;
  bool pooled = false;
  Window pool{};

  [[gnu::always_inline]] Index input_size() const { return window.input_pixels() * in_channels; }
  [[gnu::always_inline]] Index output_size() const { return window.output_pixels() * out_channels; }
  [[gnu::always_inline]] Index patch_size() const { return window.taps() * in_channels / groups; }
};

// What a method of convolution is being prepared for.
enum class Pass { forward, weight_gradient, both_gradients };

// Up to this many weights, each thread can keep its own copy of their gradient in its cache.
inline constexpr Index most_private_weights = 200'000;

template <class T>
struct Convolve {
  ConvShape shape;
  const T* x;
  const T* weight;
  const T* bias;  // may be null
  T* y;
  T* winners;  // of the max-pool, if there is one

  template <Isa>
  void run() const;
};

// Computes those of dx, dweight and dbias that are not null.
template <class T>
struct ConvolveBackward {
  ConvShape shape;
  const T* x;
  const T* weight;
  const T* gate;  // what the gradient passes through: the max-pool's winners, or the ReLU's output
  const T* dy;
  T* dx;
  T* dweight;
  T* dbias;

  template <Isa>
  void run() const;
};

}  // namespace gradus::kernels
