#pragma once

#include <functional>
#include <vector>

#include "gradus/autograd/state_dict.hpp"
#include "gradus/ops/convolution.hpp"
#include "gradus/ops/pooling.hpp"

// The ops as plain loops in f64, straight from their definitions. Each returns what
// `value_and_gradients` should: "y", and "dx0", "dx1", ... for the upstream gradient.
namespace gradus::testing::plain {

/// A function of two numbers, with its partial derivatives.
struct Partials {
  double value, by_first, by_second;
};
TensorMap binary(const Tensor& a, const Tensor& b, Partials (*function)(double, double));

/// A function of a group of numbers. It returns one value, and sets `slopes` to its derivatives.
using Fold = double (*)(const std::vector<double>& values, std::vector<double>& slopes);
/// The reduced axes stay, with size 1.
TensorMap reduce(const Tensor& x, const Dims& axes, Fold fold);

/// Both have two axes or more.
TensorMap matmul(const Tensor& a, const Tensor& b);
TensorMap linear(const Tensor& x, const Tensor& weight, const Tensor& bias);
TensorMap conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
                 const ConvOptions& options);

enum class Pool { max, average };
TensorMap pool2d(Pool kind, const Tensor& x, const PoolOptions& options);
TensorMap adaptive_pool2d(Pool kind, const Tensor& x, Sides size);

/// Batch-norm in training, with the weight along axis 1, and layer-norm over the last axis.
TensorMap batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias);
TensorMap layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias);

/// Of [rows, columns], along the rows.
TensorMap softmax(const Tensor& x, bool logarithm);

/// A result of `shape`, whose element at each position is that of `x` at `source(position)`.
TensorMap look_up(const Tensor& x, const Shape& shape,
                  const std::function<Dims(const Dims&)>& source);

/// The row-major number of `position` in `shape`, which broadcasts.
Index offset_of(const Dims& position, const Shape& shape);

}  // namespace gradus::testing::plain
