#pragma once

#include "gradus/autograd/op.hpp"
#include "gradus/runtime/random.hpp"

namespace gradus {

// While one exists, it runs each op that the calling thread applies.
class OpObserver {
 public:
  OpObserver();
  virtual ~OpObserver();
  OpObserver(const OpObserver&) = delete;
  OpObserver& operator=(const OpObserver&) = delete;

  virtual Op::Outputs run(Op& op, std::span<const Tensor> inputs) = 0;
  virtual bool captures() const { return false; }
  virtual void edit(const Array& /*target*/, const Array& /*values*/) {}

 private:
  OpObserver* outer_;
};

// Whether the tensor stands for a value in a forward pass that is being captured.
inline bool is_captured(const Tensor& tensor) {
  return tensor.defined() && tensor.array().is_sealed();
}

// Has the capture that is going on take `values` as those of `target` from now on.
void capture_edit(const Tensor& target, const Tensor& values);

// Under capture, they would be the same on every call. It puts the random state back, and throws.
void refuse_draws_since(const RandomState& before);

// One output or several, as a list.
std::span<Array> as_list(Op::Outputs& outputs);

}  // namespace gradus
