#pragma once

#include "gradus/autograd/apply.hpp"

namespace gradus {

// A part of a tensor: a slice of a view of a view ... of it. The last of `views` is taken first.
struct GradientPlace {
  SliceOf slice;
  pool::Vector<std::shared_ptr<const Op>> views = {};
};

// The gradient of one tensor, as it arrives term by term. The sums are ops, so that under
// `create_graph` they have a history.
class GradientSum {
 public:
  void add(const Tensor& term);

  // Parts wait until they are as large as the whole together. A loop that takes a tensor apart then
  // pays for the whole once, and not at each step.
  void add(const Shape& whole, GradientPlace place, const Tensor& term);

  // For the gradient of a view, if only parts have come: hands them on to the gradient of what it
  // is a view of. So `x[0][t]` costs as little as `x[t]`.
  bool has_only_parts() const { return !total_.defined(); }
  void hand_parts_to(GradientSum& base, const Shape& whole, const std::shared_ptr<const Op>& view);

  // The sum; undefined if nothing came.
  Tensor take(const Shape& whole);

 private:
  void add_waiting_parts(const Shape& whole);

  Tensor total_;
  pool::Vector<GradientPlace> places_;
  pool::Vector<Tensor> parts_;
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
