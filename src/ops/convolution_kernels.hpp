#pragma once

#include "gradus/autograd/op.hpp"
#include "kernels/convolution.hpp"

// The convolution kernels, on arrays of any layout. They also run any ReLU and max-pool that
// `shape` asks for.
namespace gradus::ops {

struct Convolved {
  Array y;
  Array winners;  // of the max-pool, if there is one
};

Convolved convolve(const kernels::ConvShape& shape, const Array& x, const Array& weight,
                   const Array& bias);

// These two leave the ReLU and the max-pool to their caller.
Array input_gradient(const kernels::ConvShape& shape, const Array& dy, const Array& weight);
Array weight_gradient(const kernels::ConvShape& shape, const Array& x, const Array& dy);

// All three gradients in one pass. `gate` is the max-pool's winners, or else the ReLU's output.
void add_all_gradients(const kernels::ConvShape& shape, const Array& gate, Backward& pass);

}  // namespace gradus::ops
