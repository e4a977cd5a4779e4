#pragma once

#include "gradus/nn/module.hpp"
#include "gradus/ops/pooling.hpp"

// The layers that have no parameters. Each applies the op of the same name.
namespace gradus::nn {

/// Any function of a tensor, as a layer.
class Lambda : public Module {
 public:
  using Function = std::function<Tensor(const Tensor&)>;

  explicit Lambda(Function function, std::string description = "Lambda")
      : function_(std::move(function)), description_(std::move(description)) {}

  Tensor forward(const Tensor& x) override { return function_(x); }
  std::string describe() const override { return description_; }

 private:
  Function function_;
  std::string description_;
};

struct ReLU final : Lambda {
  ReLU();
};

struct LeakyReLU final : Lambda {
  explicit LeakyReLU(double slope = 0.01);
};

struct ELU final : Lambda {
  explicit ELU(double alpha = 1);
};

struct Tanh final : Lambda {
  Tanh();
};

struct Sigmoid final : Lambda {
  Sigmoid();
};

struct GELU final : Lambda {
  GELU();
};

struct SiLU final : Lambda {
  SiLU();
};

/// [batch, ...] to [batch, features].
struct Flatten final : Lambda {
  Flatten();
};

/// [batch, channels, ...] to [batch, channels].
struct GlobalAvgPool final : Lambda {
  GlobalAvgPool();
};

/// A stride of 0 means the kernel's size.
struct MaxPool2d final : Lambda {
  explicit MaxPool2d(Sides kernel, Sides stride = 0, Sides padding = 0);

  const PoolOptions options;
};

struct MaxPool1d final : Lambda {
  explicit MaxPool1d(Index kernel, Index stride = 0, Index padding = 0);
};

struct AvgPool2d final : Lambda {
  explicit AvgPool2d(Sides kernel, Sides stride = 0, Sides padding = 0);
};

struct AvgPool1d final : Lambda {
  explicit AvgPool1d(Index kernel, Index stride = 0, Index padding = 0);
};

struct AdaptiveAvgPool2d final : Lambda {
  explicit AdaptiveAvgPool2d(Sides size);
};

struct AdaptiveMaxPool2d final : Lambda {
  explicit AdaptiveMaxPool2d(Sides size);
};

/// Active in training mode only.
class Dropout final : public Module {
 public:
  explicit Dropout(double p = 0.5);

  Tensor forward(const Tensor& x) override;
  std::string describe() const override { return concat_text("Dropout(", p_, ")"); }

 private:
  double p_;
};

}  // namespace gradus::nn
