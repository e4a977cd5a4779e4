#pragma once

#include "gradus/autograd/tensor.hpp"
#include "gradus/optim/traced.hpp"

namespace gradus::optim {

/// The element at this row-major position, whatever the array's layout.
double element_at(const Array& values, Index position);

/// One element of a parameter, whose step an optimizer is asked to write down.
struct Followed {
  /// It notes the element and its gradient, so make it once the gradient is there.
  Followed(Tensor whole, Index at)
      : parameter(std::move(whole)),
        position(at),
        before(of(parameter)),
        gradient(parameter.grad().defined() ? of(parameter.grad()) : 0) {}

  /// The same element of another tensor.
  double of(const Tensor& values) const { return element_at(values.array(), position); }

  Tensor parameter;
  Index position;  ///< row-major
  double before;
  double gradient;

  // The step fills these in, if its rule has lines.
  Index t = 0;
  Trace lines;
};

}  // namespace gradus::optim
