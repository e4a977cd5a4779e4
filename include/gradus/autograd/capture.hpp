#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gradus/autograd/apply.hpp"

namespace gradus {

/// A forward pass as data: which ops make which values. Values go by their positions in `values`.
struct CapturedGraph {
  static constexpr Index absent = -1;  ///< for an undefined input, such as "no bias"

  struct Value {
    Shape shape;
    DType dtype;
    Array constant = {};  ///< a copy of its elements, if it does not depend on the inputs
  };

  struct Call {
    std::shared_ptr<const Op> op;
    std::vector<Index> inputs, outputs;
  };

  std::vector<Value> values;
  std::vector<Call> calls;  ///< in order, and only those that the outputs need
  std::vector<Index> inputs, outputs;
};

using TensorFunction = std::function<std::vector<Tensor>(const std::vector<Tensor>& inputs)>;

/// Runs `function` on stand-ins with the shapes and types of `samples`, and notes its ops.
/// What does not depend on the inputs is worked out now, and becomes a constant. It is an error to
/// read a value that does, to draw random numbers, or to have a state, which a second run looks
/// for.
CapturedGraph capture(const TensorFunction& function, const std::vector<Tensor>& samples);

/// Whether the calling thread is inside `capture`.
bool is_capturing();

/// A line for each call: "%2 = tanh(%1)  f32 [1, 32]".
std::string to_text(const CapturedGraph& graph);

}  // namespace gradus
