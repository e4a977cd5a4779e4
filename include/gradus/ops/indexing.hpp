#pragma once

#include "gradus/autograd/tensor.hpp"

// Ops that look values up by position. An index is an integer tensor, and is never negative.
namespace gradus {

/// The slices of `x` along `axis` at the positions in the one-axis tensor `index`.
Tensor index_select(const Tensor& x, Index axis, const Tensor& index);

/// For axis 1: y[i][j][k] = x[i][index[i][j][k]][k]. The result has the shape of `index`.
Tensor gather(const Tensor& x, Index axis, const Tensor& index);

/// The rows of weight[entries, size] that `index` names. The result is [index's shape..., size].
Tensor embedding(const Tensor& index, const Tensor& weight);

/// [labels' shape..., classes], with a 1 at each label.
Tensor one_hot(const Tensor& labels, Index classes, DType dtype = DType::f32);

/// `x` reversed along `axis`.
Tensor flip(const Tensor& x, Index axis);

}  // namespace gradus
