#pragma once

#include "gradus/nn/layers.hpp"
#include "gradus/nn/sequential.hpp"

// Residual blocks, from [batch, inputs, height, width]. Their parts are named as in torchvision.
// Where the stride or the channels change, the shortcut is the 1x1 convolution `downsample`.
namespace gradus::nn {

/// Two 3x3 convolutions, to `width` channels. (He et al., 2016)
class BasicBlock final : public Module {
 public:
  using Handle = BasicBlock;

  BasicBlock(Index inputs, Index width, Index stride = 1);

  Tensor forward(const Tensor& x) override;
  std::string describe() const override { return "BasicBlock"; }

 private:
  Conv2d conv1_;
  BatchNorm bn1_;
  Conv2d conv2_;
  BatchNorm bn2_;
  Sequential downsample_;
};

/// 1x1, 3x3 and 1x1 convolutions, to `4 * width` channels.
class Bottleneck final : public Module {
 public:
  using Handle = Bottleneck;

  Bottleneck(Index inputs, Index width, Index stride = 1);

  Tensor forward(const Tensor& x) override;
  std::string describe() const override { return "Bottleneck"; }

 private:
  Conv2d conv1_;
  BatchNorm bn1_;
  Conv2d conv2_;
  BatchNorm bn2_;
  Conv2d conv3_;
  BatchNorm bn3_;
  Sequential downsample_;
};

/// Like BasicBlock, with batch-norm and ReLU before each convolution and none after the sum.
class PreActBlock final : public Module {
 public:
  using Handle = PreActBlock;

  PreActBlock(Index inputs, Index width, Index stride = 1);

  Tensor forward(const Tensor& x) override;
  std::string describe() const override { return "PreActBlock"; }

 private:
  BatchNorm bn1_;
  Conv2d conv1_;
  BatchNorm bn2_;
  Conv2d conv2_;
  Sequential downsample_;
};

}  // namespace gradus::nn
