#pragma once

#include "gradus/autograd/tensor.hpp"

namespace gradus {

/// [..., m, k] times [..., k, n] gives [..., m, n], and the leading axes broadcast. A vector counts
/// as one row on the left and as one column on the right.
Tensor matmul(const Tensor& a, const Tensor& b);

/// x[..., in] times the transpose of weight[out, in], plus bias[out].
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

}  // namespace gradus
