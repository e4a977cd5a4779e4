#pragma once

#include "gradus/autograd/tensor.hpp"
#include "gradus/ops/sides.hpp"

// Pooling of images [batch, channels, height, width] or of sequences [batch, channels, length].
namespace gradus {

struct PoolOptions {
  Sides kernel = 2;
  Sides stride = 0;   ///< 0 means the kernel's size
  Sides padding = 0;  ///< at most half the kernel
};

/// NaN wins. Of equal values, the first gets the gradient.
Tensor max_pool2d(const Tensor& x, const PoolOptions& options);
Tensor max_pool1d(const Tensor& x, const PoolOptions& options);

/// Padding counts as zeros.
Tensor avg_pool2d(const Tensor& x, const PoolOptions& options);
Tensor avg_pool1d(const Tensor& x, const PoolOptions& options);

/// Windows spread evenly over the input, to give an output of `size`.
Tensor adaptive_avg_pool2d(const Tensor& x, Sides size);
Tensor adaptive_max_pool2d(const Tensor& x, Sides size);

}  // namespace gradus
