#include "gradus/nn/layers.hpp"

#include <algorithm>
#include <cmath>

#include "array/element_count.hpp"
#include "gradus/autograd/capture.hpp"
#include "gradus/nn/init.hpp"
#include "gradus/nn/stateless.hpp"
#include "gradus/ops/activations.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/indexing.hpp"
#include "gradus/ops/matmul.hpp"
#include "nn/next_layers.hpp"
#include "nn/sides_text.hpp"
#include "ops/batch_statistics.hpp"
#include "ops/fused.hpp"
#include "ops/images.hpp"

namespace gradus::nn {
namespace {

constexpr Index most_weights = Index{1} << 31;

const Shape& checked_sizes(std::string_view layer, const Shape& shape) {
  for (const Index size : shape) {
    throw_unless(size > 0, layer, ": sizes must be positive, but the weight's shape would be ",
                 shape);
  }
  throw_unless(element_count(shape) <= most_weights, layer, ": a layer holds at most ",
               Index{most_weights}, " weights, but their shape would be ", shape);
  return shape;
}

// PyTorch's default for weights and biases alike: uniform within 1 / sqrt(fan-in).
Tensor draw(const Tensor& values, const Shape& weight_shape) {
  const double bound = 1 / std::sqrt(static_cast<double>(weight_shape.without(0).product()));
  return init::uniform_(values, -bound, bound);
}

// In memory the outputs are the fastest axis, which is how the kernels read a weight.
Tensor new_weight(std::string_view layer, const Shape& shape) {
  Dims order;
  for (Index axis = 2; axis < shape.size(); ++axis) {
    order.push_back(axis);
  }
  order.push_back(1);
  order.push_back(0);
  return draw(Array::empty(checked_sizes(layer, shape), DType::f32, order), shape);
}

Tensor new_bias(const Tensor& weight, bool wanted) {
  return wanted ? draw(zeros({weight.size(0)}), weight.shape()) : Tensor();
}

Shape filter_shape(Index inputs, Index outputs, const Shape& kernel, Index groups) {
  throw_unless(groups > 0 && inputs % groups == 0 && outputs % groups == 0, "conv: ", inputs,
               " input and ", outputs, " output channels do not split into ", groups, " groups");
  return kernel.with_inserted(0, inputs / groups).with_inserted(0, outputs);
}

}  // namespace

Linear::Linear(Index inputs, Index outputs, bool has_bias)
    : weight(register_parameter("weight", new_weight("linear", {outputs, inputs}))),
      bias(register_parameter("bias", new_bias(weight, has_bias))) {}

Linear::Linear(const Tensor& shared_weight, const Tensor& shared_bias)
    : weight(register_parameter("weight", shared_weight)),
      bias(register_parameter("bias", shared_bias)) {}

Tensor Linear::forward(const Tensor& x) {
  return linear(x, weight, bias);
}

Tensor Linear::fuse(const Tensor& x, NextLayers& next) {
  return next.take_if<ReLU>() != nullptr ? fused::linear_relu(x, weight, bias) : Tensor();
}

std::string Linear::describe() const {
  return concat_text("Linear(", weight.size(1), ", ", weight.size(0),
                     bias.defined() ? ")" : ", bias=0)");
}

Convolution::Convolution(Index inputs, Index outputs, const Shape& kernel,
                         const ConvLayerOptions& given)
    : options{given.stride, given.padding, given.dilation, given.groups},
      weight(register_parameter(
          "weight", new_weight("conv", filter_shape(inputs, outputs, kernel, given.groups)))),
      bias(register_parameter("bias", new_bias(weight, given.bias))) {
  if (kernel.size() == 1) {
    along_a_row("conv1d", options);  // throws now, and not at the first batch
  }
}

std::string Convolution::describe() const {
  const auto unless_default = [](const char* name, Sides value, Index usual) {
    return value.height == usual && value.width == usual ? "" : concat_text(", ", name, "=", value);
  };
  return concat_text(
      "Conv", weight.dim() - 2, "d(", weight.size(1) * options.groups, ", ", weight.size(0), ", ",
      Sides(weight.size(2), weight.size(-1)), unless_default("stride", options.stride, 1),
      unless_default("padding", options.padding, 0),
      unless_default("dilation", options.dilation, 1), unless_default("groups", options.groups, 1),
      bias.defined() ? ")" : ", bias=0)");
}

Tensor Conv2d::forward(const Tensor& x) {
  return conv2d(x, weight, bias, options);
}

Tensor Conv2d::fuse(const Tensor& x, NextLayers& next) {
  const bool rectifies = next.take_if<ReLU>() != nullptr;
  if (const auto* pool = next.take_if<MaxPool2d>()) {
    return fused::conv2d(x, weight, bias, options, rectifies, pool->options);
  }
  return rectifies ? fused::conv2d(x, weight, bias, options, true, std::nullopt) : Tensor();
}

BatchNorm::BatchNorm(Index channels, double eps, double momentum)
    : weight(register_parameter("weight", ones(checked_sizes("batchnorm", {channels})))),
      bias(register_parameter("bias", zeros({channels}))),
      running_mean(register_buffer("running_mean", zeros({channels}))),
      running_var(register_buffer("running_var", ones({channels}))),
      num_batches_tracked(register_buffer("num_batches_tracked", zeros({}, DType::i64))),
      eps_(eps),
      momentum_(momentum) {}

Tensor BatchNorm::forward(const Tensor& x) {
  return counted(batch_norm(x, {weight, bias, running_mean, running_var}, options()));
}

Tensor BatchNorm::forward_fused(const Tensor& x, const Tensor& residual, bool rectify) {
  if (is_capturing()) {
    const Tensor sum = residual.defined() ? forward(x) + residual : forward(x);
    return rectify ? relu(sum) : sum;
  }
  return counted(fused::batch_norm(x, {weight, bias, running_mean, running_var}, options(),
                                   residual, rectify));
}

Tensor BatchNorm::fuse(const Tensor& x, NextLayers& next) {
  return next.take_if<ReLU>() != nullptr ? forward_fused(x, {}, true) : Tensor();
}

BatchNormOptions BatchNorm::options() const {
  return {.training = is_training() && !is_frozen(), .momentum = momentum_, .eps = eps_};
}

Tensor BatchNorm::counted(Tensor y) const {
  if (options().training && !ops::StatisticsMomentum::imposed()) {
    num_batches_tracked += 1;
  }
  return y;
}

std::string BatchNorm::describe() const {
  return concat_text("BatchNorm(", weight.numel(), ", eps=", eps_, ", momentum=", momentum_, ")");
}

LayerNorm::LayerNorm(const Axes& shape, double eps)
    : weight(register_parameter("weight", ones(checked_sizes("layernorm", shape)))),
      bias(register_parameter("bias", zeros(shape))),
      eps_(eps) {}

std::string LayerNorm::describe() const {
  return concat_text("LayerNorm(", weight.shape(), ", eps=", eps_, ")");
}

Embedding::Embedding(Index entries, Index size)
    : weight(register_parameter("weight", randn(checked_sizes("embedding", {entries, size})))) {}

Tensor Embedding::forward(const Tensor& index) {
  return embedding(index, weight);
}

std::string Embedding::describe() const {
  return concat_text("Embedding(", weight.size(0), ", ", weight.size(1), ")");
}

}  // namespace gradus::nn
