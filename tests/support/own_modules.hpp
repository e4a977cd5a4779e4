#pragma once

#include "gradus/gradus.hpp"
#include "support/models.hpp"

// Modules as a user writes them.
namespace gradus::testing {

// MobileNetV2's block. (Sandler et al., 2018)
struct InvertedResidual : nn::Module {
  InvertedResidual(Index channels, Index wide)
      : expand(register_module("expand", nn::Conv2d(channels, wide, 1, {.bias = false}))),
        norm1(register_module("norm1", nn::BatchNorm(wide))),
        depthwise(register_module("depthwise",
                                  nn::Conv2d(wide, wide, 3, {.padding = 1, .groups = wide}))),
        norm2(register_module("norm2", nn::BatchNorm(wide))),
        project(register_module("project", nn::Conv2d(wide, channels, 1))),
        norm3(register_module("norm3", nn::BatchNorm(channels))) {}

  Tensor forward(const Tensor& x) override {
    const Tensor wide = clamp(norm1(expand(x)), 0, 6);
    return x + norm3(project(clamp(norm2(depthwise(wide)), 0, 6)));
  }

  nn::Conv2d expand;
  nn::BatchNorm norm1;
  nn::Conv2d depthwise;
  nn::BatchNorm norm2;
  nn::Conv2d project;
  nn::BatchNorm norm3;
};

// (Hu et al., 2018)
struct SqueezeExcite : nn::Module {
  explicit SqueezeExcite(Index channels)
      : squeeze(register_module("squeeze", nn::Linear(channels, 4))),
        excite(register_module("excite", nn::Linear(4, channels))) {}

  Tensor forward(const Tensor& x) override {
    const Tensor gates = sigmoid(excite(relu(squeeze(x.mean({2, 3})))));
    return x * gates.reshape({x.size(0), -1, 1, 1});
  }

  nn::Linear squeeze, excite;
};

// Causal attention with two heads, over [batch, time, width].
struct Attention : nn::Module {
  explicit Attention(Index width)
      : norm(register_module("norm", nn::LayerNorm(width))),
        project(register_module("project", nn::Linear(width, 3 * width))) {}

  Tensor forward(const Tensor& x) override {
    const Index time = x.size(1);
    const Tensor heads = project(norm(x)).reshape({x.size(0), time, 3, 2, -1});
    const std::vector<Tensor> qkv = unbind(heads.permute({2, 0, 3, 1, 4}));
    const Tensor is_past = arange(time) <= arange(time).unsqueeze(1);
    const Tensor scores = where(is_past, matmul(qkv[0], qkv[1].transpose()), -INFINITY);
    Tensor y = matmul(softmax(scores), qkv[2]).transpose(1, 2).flatten(2).clone();
    y += x;
    return y;
  }

  nn::LayerNorm norm;
  nn::Linear project;
};

// A loop over the steps of [batch, time, features].
struct Recurrent : nn::Module {
  Recurrent(Index features, Index hidden)
      : input(register_module("input", nn::Linear(features, hidden))),
        weight(register_parameter("weight", randn({hidden, hidden}) / hidden)) {}

  Tensor forward(const Tensor& x) override {
    Tensor state = zeros({x.size(0), weight.size(0)}, x.dtype());
    std::vector<Tensor> states;
    for (Index t = 0; t < x.size(1); ++t) {
      state = tanh(input(x.select(1, t)) + matmul(state, weight.transpose()));
      states.push_back(state);
    }
    return stack(states, 1);
  }

  nn::Linear input;
  Tensor weight;
};

struct NamedModel {
  std::string name;
  nn::Sequential model;
  Shape sample;
};

// The last ones are large enough that training would share their ops between threads.
inline std::vector<NamedModel> models_with_own_modules() {
  const nn::Lambda standardise(
      [](const Tensor& x) { return (x - x.mean(1, true)) / x.std(1, true); });
  return {
      {"inverted residual", {InvertedResidual(8, 24)}, {8, 9, 7}},
      {"squeeze and excite", {SqueezeExcite(6)}, {6, 5, 4}},
      {"attention", {Attention(6)}, {5, 6}},
      {"recurrent", {Recurrent(3, 5), nn::Flatten(), standardise}, {7, 3}},
      {"a mobile network", {InvertedResidual(16, 96), SqueezeExcite(16)}, {16, 64, 64}},
      {"long attention", {Attention(64), nn::Flatten(), standardise}, {600, 64}},
  };
}

// Those, and the models of the language.
inline std::vector<NamedModel> real_time_models() {
  std::vector<NamedModel> models = models_with_own_modules();
  for (const auto& [layers, sample] : varied_models()) {
    models.push_back({layers, nn::make(layers, sample, 10), sample});
  }
  return models;
}

}  // namespace gradus::testing
