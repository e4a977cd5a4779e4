#include "gradus/nn/residual.hpp"

#include "gradus/ops/activations.hpp"
#include "gradus/ops/arithmetic.hpp"

namespace gradus::nn {
namespace {

constexpr Index bottleneck_expansion = 4;

Conv2d convolution(Index inputs, Index outputs, Index kernel, Index stride = 1) {
  return {inputs, outputs, kernel, {.stride = stride, .padding = kernel / 2, .bias = false}};
}

// Empty, and so the identity, where the shapes already agree.
Sequential shortcut(Index inputs, Index outputs, Index stride, bool normalized) {
  Sequential layers;
  if (stride != 1 || inputs != outputs) {
    layers.add(convolution(inputs, outputs, 1, stride));
    if (normalized) {
      layers.add(BatchNorm(outputs));
    }
  }
  return layers;
}

// relu(norm(x) + residual): in one pass, unless a hook wants to see the layer's own output.
Tensor activate(BatchNorm& norm, const Tensor& x, const Tensor& residual = {}) {
  if (!norm.hook()) {
    return norm.forward_fused(x, residual, true);
  }
  return relu(residual.defined() ? norm(x) + residual : norm(x));
}

}  // namespace

BasicBlock::BasicBlock(Index inputs, Index width, Index stride)
    : conv1_(register_module("conv1", convolution(inputs, width, 3, stride))),
      bn1_(register_module("bn1", BatchNorm(width))),
      conv2_(register_module("conv2", convolution(width, width, 3))),
      bn2_(register_module("bn2", BatchNorm(width))),
      downsample_(register_module("downsample", shortcut(inputs, width, stride, true))) {}

Tensor BasicBlock::forward(const Tensor& x) {
  const Tensor hidden = activate(bn1_, conv1_(x));
  return activate(bn2_, conv2_(hidden), downsample_(x));
}

Bottleneck::Bottleneck(Index inputs, Index width, Index stride)
    : conv1_(register_module("conv1", convolution(inputs, width, 1))),
      bn1_(register_module("bn1", BatchNorm(width))),
      conv2_(register_module("conv2", convolution(width, width, 3, stride))),
      bn2_(register_module("bn2", BatchNorm(width))),
      conv3_(register_module("conv3", convolution(width, bottleneck_expansion * width, 1))),
      bn3_(register_module("bn3", BatchNorm(bottleneck_expansion * width))),
      downsample_(register_module("downsample",
                                  shortcut(inputs, bottleneck_expansion * width, stride, true))) {}

Tensor Bottleneck::forward(const Tensor& x) {
  const Tensor narrow = activate(bn1_, conv1_(x));
  const Tensor hidden = activate(bn2_, conv2_(narrow));
  return activate(bn3_, conv3_(hidden), downsample_(x));
}

PreActBlock::PreActBlock(Index inputs, Index width, Index stride)
    : bn1_(register_module("bn1", BatchNorm(inputs))),
      conv1_(register_module("conv1", convolution(inputs, width, 3, stride))),
      bn2_(register_module("bn2", BatchNorm(width))),
      conv2_(register_module("conv2", convolution(width, width, 3))),
      downsample_(register_module("downsample", shortcut(inputs, width, stride, false))) {}

Tensor PreActBlock::forward(const Tensor& x) {
  const Tensor activated = activate(bn1_, x);
  const Tensor hidden = activate(bn2_, conv1_(activated));
  return conv2_(hidden) + (downsample_.size() == 0 ? x : downsample_(activated));
}

}  // namespace gradus::nn
