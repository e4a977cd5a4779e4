#pragma once

#include "gradus/nn/module.hpp"
#include "gradus/ops/pooling.hpp"

// The layers that have no parameters. Each applies the op of the same name.
namespace gradus::nn {

/// Any function of a tensor, as a layer.
class Lambda : public Module {
 public:
  using Handle = Lambda;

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
  using Handle = LeakyReLU;

  explicit LeakyReLU(double slope = 0.01);

  const double slope;
};

struct ELU final : Lambda {
  using Handle = ELU;

  explicit ELU(double alpha = 1);

  const double alpha;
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

/// What the pools with a sliding window share. A stride of 0 means the kernel's size.
class WindowPool : public Lambda {
 public:
  using Handle = WindowPool;

  const PoolOptions options;

 protected:
  WindowPool(const char* name, Tensor (*op)(const Tensor&, const PoolOptions&),
             const PoolOptions& options);
};

struct MaxPool2d final : WindowPool {
  explicit MaxPool2d(Sides kernel, Sides stride = 0, Sides padding = 0);
};

struct MaxPool1d final : WindowPool {
  explicit MaxPool1d(Index kernel, Index stride = 0, Index padding = 0);
};

struct AvgPool2d final : WindowPool {
  explicit AvgPool2d(Sides kernel, Sides stride = 0, Sides padding = 0);
};

struct AvgPool1d final : WindowPool {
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
  using Handle = Dropout;

  explicit Dropout(double p = 0.5);

  Tensor forward(const Tensor& x) override;
  std::string describe() const override { return concat_text("Dropout(", p_, ")"); }

 private:
  double p_;
};

}  // namespace gradus::nn
