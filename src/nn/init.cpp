#include "gradus/nn/init.hpp"

#include <cmath>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"

namespace gradus::nn::init {
namespace {

double fan_of(const Tensor& weight, Fan fan) {
  throw_unless(weight.dim() >= 2, "init: a weight must have at least two axes, but its shape is ",
               weight.shape());
  return static_cast<double>(weight.shape().without(fan == Fan::in ? 0 : 1).product());
}

double kaiming_deviation(const Tensor& weight, const KaimingOptions& options) {
  return options.gain / std::sqrt(fan_of(weight, options.fan));
}

double xavier_deviation(const Tensor& weight, double gain) {
  return gain * std::sqrt(2 / (fan_of(weight, Fan::in) + fan_of(weight, Fan::out)));
}

Tensor uniform_with_deviation(const Tensor& weight, double deviation) {
  return uniform_(weight, -std::numbers::sqrt3 * deviation, std::numbers::sqrt3 * deviation);
}

}  // namespace

Tensor uniform_(const Tensor& tensor, double low, double high) {
  const NoGrad no_grad;
  return tensor.copy_(low + (high - low) * rand(tensor.shape(), tensor.dtype()));
}

Tensor normal_(const Tensor& tensor, double mean, double deviation) {
  const NoGrad no_grad;
  return tensor.copy_(mean + deviation * randn(tensor.shape(), tensor.dtype()));
}

Tensor kaiming_uniform_(const Tensor& weight, const KaimingOptions& options) {
  return uniform_with_deviation(weight, kaiming_deviation(weight, options));
}

Tensor kaiming_normal_(const Tensor& weight, const KaimingOptions& options) {
  return normal_(weight, 0, kaiming_deviation(weight, options));
}

Tensor xavier_uniform_(const Tensor& weight, double gain) {
  return uniform_with_deviation(weight, xavier_deviation(weight, gain));
}

Tensor xavier_normal_(const Tensor& weight, double gain) {
  return normal_(weight, 0, xavier_deviation(weight, gain));
}

}  // namespace gradus::nn::init
