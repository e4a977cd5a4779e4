#pragma once

#include "gradus/nn/module.hpp"
#include "gradus/ops/convolution.hpp"
#include "gradus/ops/normalization.hpp"

// The layers that have parameters. They start from PyTorch's default distributions.
namespace gradus::nn {

/// [..., inputs] to [..., outputs].
class Linear final : public Module {
 public:
  using Handle = Linear;

  Linear(Index inputs, Index outputs, bool has_bias = true);

  /// Over existing tensors, which is how two layers share a weight.
  explicit Linear(const Tensor& shared_weight, const Tensor& shared_bias = {});

  Tensor forward(const Tensor& x) override;
  std::string describe() const override;

  const Tensor weight;  ///< [outputs, inputs]
  const Tensor bias;    ///< [outputs], or undefined

 private:
  Tensor fuse(const Tensor& x, NextLayers& next) override;
};

struct ConvLayerOptions {
  Sides stride = 1;
  Sides padding = 0;
  Sides dilation = 1;
  Index groups = 1;
  bool bias = true;
};

/// What Conv1d and Conv2d share.
class Convolution : public Module {
 public:
  using Handle = Convolution;

  std::string describe() const override;

  const ConvOptions options;
  const Tensor weight;  ///< [outputs, inputs / groups, kernel...]
  const Tensor bias;    ///< [outputs], or undefined

 protected:
  Convolution(Index inputs, Index outputs, const Shape& kernel, const ConvLayerOptions& given);
};

/// [batch, inputs, length] to [batch, outputs, new length].
class Conv1d final : public Convolution {
 public:
  Conv1d(Index inputs, Index outputs, Index kernel, const ConvLayerOptions& given = {})
      : Convolution(inputs, outputs, {kernel}, given) {}

  Tensor forward(const Tensor& x) override { return conv1d(x, weight, bias, options); }
};

/// [batch, inputs, height, width] to [batch, outputs, new height, new width].
class Conv2d final : public Convolution {
 public:
  Conv2d(Index inputs, Index outputs, Sides kernel, const ConvLayerOptions& given = {})
      : Convolution(inputs, outputs, {kernel.height, kernel.width}, given) {}

  Tensor forward(const Tensor& x) override;

 private:
  Tensor fuse(const Tensor& x, NextLayers& next) override;
};

/// Normalises each channel of [batch, channels, ...].
class BatchNorm final : public Module {
 public:
  using Handle = BatchNorm;

  explicit BatchNorm(Index channels, double eps = 1e-5, double momentum = 0.1);

  Tensor forward(const Tensor& x) override;
  std::string describe() const override;

  /// Also adds `residual`, if it is defined, and then rectifies, in the same pass.
  Tensor forward_fused(const Tensor& x, const Tensor& residual, bool rectify);

  double eps() const { return eps_; }

  const Tensor weight, bias, running_mean, running_var, num_batches_tracked;

 private:
  Tensor fuse(const Tensor& x, NextLayers& next) override;
  BatchNormOptions options() const;
  Tensor counted(Tensor y) const;

  double eps_, momentum_;
};

using BatchNorm1d = BatchNorm;
using BatchNorm2d = BatchNorm;

/// Normalises over the last axes, whose sizes are `shape`.
class LayerNorm final : public Module {
 public:
  using Handle = LayerNorm;

  explicit LayerNorm(const Axes& shape, double eps = 1e-5);

  Tensor forward(const Tensor& x) override { return layer_norm(x, weight, bias, eps_); }
  std::string describe() const override;

  double eps() const { return eps_; }

  const Tensor weight, bias;

 private:
  double eps_;
};

/// Positions [...] to vectors [..., size].
class Embedding final : public Module {
 public:
  using Handle = Embedding;

  Embedding(Index entries, Index size);

  Tensor forward(const Tensor& index) override;
  std::string describe() const override;

  const Tensor weight;  ///< [entries, size]
};

}  // namespace gradus::nn
