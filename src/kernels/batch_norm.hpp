#pragma once

#include "kernels/job.hpp"

// Batch normalisation of x[rows, channels], with the sum and the ReLU that often follow it:
//   y = relu((x - mean) * scale + bias + residual),   scale = weight / sqrt(variance + eps)
namespace gradus::kernels {

// Each channel's mean and biased variance.
template <class T>
struct ChannelMoments {
  Index rows, channels;
  const T* x;
  T* mean;
  T* variance;

  template <Isa>
  void run() const;
};

template <class T>
struct Normalization {
  Index rows, channels;
  const T* x;
  const T* mean;
  const T* scale;
  const T* bias;
  bool relu;
};

template <class T>
struct BatchNorm {
  Normalization<T> of;
  const T* residual;  // may be null
  T* y;
  Resources resources = {};

  template <Isa>
  void run() const;
};

template <class T>
struct BatchNormBackward {
  Normalization<T> of;
  const T* inverse_deviation;
  bool batch_statistics;  // whether the mean and the variance depended on x
  const T* y;             // needed only with both a residual and a ReLU, as is dresidual
  const T* dy;
  T* dresidual;
  T* dx;  // may be null
  T* dweight;
  T* dbias;

  template <Isa>
  void run() const;
};

}  // namespace gradus::kernels
