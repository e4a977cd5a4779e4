#pragma once

#include "gradus/autograd/apply.hpp"
#include "kernels/ready_convolution.hpp"

namespace gradus::nn {

// A convolution with its bias and perhaps a ReLU, whose f32 weights are laid out for good. A linear
// layer is one too: of 1x1, whose pixels are the rows of x.
struct Filter {
  static constexpr const char* name = "filter";

  Filter(const kernels::ConvShape& sizes, const Tensor& weight, const Tensor& bias,
         const Shape& result_shape);

  Array forward(const Array& input) const;

  kernels::ConvShape shape;
  std::shared_ptr<const kernels::ReadyConvolution<float>> ready;
  Shape result;  // whose second axis is the channels, as is that of the input
};

}  // namespace gradus::nn
