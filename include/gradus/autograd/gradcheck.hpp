#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gradus/autograd/tensor.hpp"

namespace gradus {

struct GradcheckOptions {
  double step = 1e-6;
  double tolerance = 1e-6;  ///< of the difference, relative to 1 + the gradient's size
};

struct GradcheckResult {
  bool passed = true;
  std::string message;  ///< names the first element that disagrees, with both values

  explicit operator bool() const { return passed; }
};

/// Compares autograd with central differences, for every element of every floating input.
/// It works on f64 copies of the inputs, and gives each call the same random numbers.
GradcheckResult gradcheck(const std::function<Tensor(const std::vector<Tensor>&)>& function,
                          const std::vector<Tensor>& inputs, const GradcheckOptions& options = {});

}  // namespace gradus
