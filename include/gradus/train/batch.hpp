#pragma once

#include <vector>

#include "gradus/autograd/tensor.hpp"
#include "gradus/runtime/memory.hpp"

namespace gradus {

/// A vector of tensors that lives in the pool, so that a step takes no memory from the system.
/// Write `{a, b}`, a single tensor or a `std::vector<Tensor>` wherever one is asked for.
class TensorList : public pool::Vector<Tensor> {
 public:
  TensorList() = default;
  TensorList(const Tensor& only);
  TensorList(std::initializer_list<Tensor> tensors);
  TensorList(const std::vector<Tensor>& tensors);

  operator std::vector<Tensor>() const;
};

/// Samples with any number of inputs and targets. The first axis of each counts the samples.
struct MultiBatch {
  TensorList inputs;
  TensorList targets;

  Index size() const { return inputs.front().size(0); }
};

/// Samples with one input and one target.
struct Batch {
  Tensor inputs;
  Tensor targets;

  operator MultiBatch() const { return {inputs, targets}; }
};

}  // namespace gradus
