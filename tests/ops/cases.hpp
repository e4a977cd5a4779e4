#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gradus/autograd/state_dict.hpp"

// One table of ops. It drives the checks of the first three derivatives and of capture, the
// comparisons with PyTorch, and the benchmark.
namespace gradus::testing {

enum class Scale {
  tiny,   ///< random small shapes and random strides, for checks
  small,  ///< a few thousand elements, laid out as in a model
  large,  ///< a few million
};

struct OpCase {
  std::string name;   ///< "op", or "op/variant"
  std::string torch;  ///< the same in Python: an expression of the list `x`, `torch` and `F`
  std::function<Tensor(const std::vector<Tensor>&)> function;
  /// Draws f32, i64 and bool inputs from the thread's random state.
  /// Every floating one may require a gradient, here and in PyTorch.
  std::function<std::vector<Tensor>(Scale)> inputs;
  bool is_random = false;           ///< then PyTorch does the same work, but gets other values
  bool has_special_values = false;  ///< it is also compared with PyTorch at `special_input()`
};

const std::vector<OpCase>& op_cases();

/// Zeros, ones, infinities, NaN, and numbers far out in the tails.
Tensor special_input();

/// A whole number from `least` to `most`, both included.
Index draw_between(Index least, Index most);

/// A copy with its axes in a random memory order, and at times with gaps between its elements.
Tensor with_random_strides(const Tensor& values);

/// The gradient that the checks send back through a result: unequal values, exact in f32.
Tensor upstream_gradient(const Tensor& result);

/// The result "y", and "dx0", "dx1", ... for the inputs that a gradient reaches.
/// Floating inputs are converted to `dtype` first, and keep their strides.
TensorMap value_and_gradients(const std::function<Tensor(const std::vector<Tensor>&)>& function,
                              const std::vector<Tensor>& inputs, DType dtype);

/// With g the gradients of Σ y dy, taken with `create_graph`: those, as "g0", "g1", ...; and the
/// gradients of Σ g v, as "h0", "h1", ... and "hdy". Both dy and v are from `upstream_gradient`.
/// It is empty if the result has no history.
TensorMap second_derivatives(const std::function<Tensor(const std::vector<Tensor>&)>& function,
                             const std::vector<Tensor>& inputs, DType dtype);

/// The results of both.
TensorMap all_derivatives(const OpCase& op, const std::vector<Tensor>& inputs, DType dtype);

}  // namespace gradus::testing
