#pragma once

#include "gradus/autograd/tensor.hpp"
#include "kernels/pooling.hpp"

namespace gradus::ops {

// The derivative of a max-pool, whose kernel found these `winners`.
Tensor to_winners(const kernels::PoolShape& shape, const Array& winners, const Tensor& dy);

}  // namespace gradus::ops
