#pragma once

#include "gradus/autograd/apply.hpp"

namespace gradus {

// The gradient of one tensor, as it arrives term by term. The sums are ops, so that under
// `create_graph` they have a history.
class GradientSum {
 public:
  void add(const Tensor& term);

  // Slices wait until they are as large as the whole together. A loop that takes a tensor apart
  // then pays for the whole once, and not at each step.
  void add(const Shape& whole, const SliceOf& slice, const Tensor& term);

  // The sum; undefined if nothing came.
  Tensor take(const Shape& whole);

 private:
  void add_waiting_slices(const Shape& whole);

  Tensor total_;
  pool::Vector<SliceOf> slices_;
  pool::Vector<Tensor> slice_terms_;
  Index waiting_elements_ = 0;
};

// The reverse of broadcasting and of converting.
Tensor sum_to(const Tensor& gradient, const Shape& shape, DType dtype);

// Whether nothing else can see the tensor or its elements.
inline bool is_unshared(const Tensor& tensor) {
  return tensor.handle_count() == 1 && tensor.array().is_exclusive();
}

void add_in_place(const Array& total, const Array& term);

}  // namespace gradus
