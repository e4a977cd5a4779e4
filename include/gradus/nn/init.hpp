#pragma once

#include <numbers>

#include "gradus/autograd/tensor.hpp"

// Each fills a tensor in place, records no history, and returns it. A weight's shape is
// [out, in, kernel...]: its fan-in is in times the kernel's size, and its fan-out is out times
// that.
namespace gradus::nn::init {

enum class Fan { in, out };

Tensor uniform_(const Tensor& tensor, double low = 0, double high = 1);
Tensor normal_(const Tensor& tensor, double mean = 0, double deviation = 1);

struct KaimingOptions {
  double gain = std::numbers::sqrt2;  ///< for ReLU; PyTorch's `a` gives sqrt(2 / (1 + a²))
  Fan fan = Fan::in;
};

/// Variance gain² / fan. (He et al., 2015)
Tensor kaiming_uniform_(const Tensor& weight, const KaimingOptions& options = {});
Tensor kaiming_normal_(const Tensor& weight, const KaimingOptions& options = {});

/// Variance 2 gain² / (fan-in + fan-out). (Glorot and Bengio, 2010)
Tensor xavier_uniform_(const Tensor& weight, double gain = 1);
Tensor xavier_normal_(const Tensor& weight, double gain = 1);

}  // namespace gradus::nn::init
