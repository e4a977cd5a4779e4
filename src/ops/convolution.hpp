#pragma once

#include "gradus/autograd/apply.hpp"
#include "gradus/ops/convolution.hpp"
#include "kernels/convolution.hpp"

namespace gradus::ops {

// Of x, a weight, and a bias that may be undefined.
struct Conv2d {
  static constexpr const char* name = "conv2d";
  static constexpr Keep keeps = Keep::first_input | Keep::second_input;

  Array forward(const Array& x, const Array& weight, const Array& bias) const;
  void derivative(Backward& pass) const { add_gradients(pass, pass.dy()); }
  void fused_derivative(Backward& pass) const;
  void add_gradients(Backward& pass, const Tensor& dy) const;

  kernels::ConvShape shape;
};

kernels::ConvShape checked_conv_shape(const Tensor& x, const Tensor& weight, const Tensor& bias,
                                      const ConvOptions& options);

}  // namespace gradus::ops
