#pragma once

#include "gradus/autograd/record.hpp"
#include "gradus/runtime/memory.hpp"

namespace gradus {

// Notices an edit to an array without keeping its memory alive.
class Watch {
 public:
  Watch() = default;
  explicit Watch(const Array& array)
      : storage_(array.storage()), version_(array.storage()->version) {}

  bool changed() const {
    const std::shared_ptr<Storage> storage = storage_.lock();
    return storage != nullptr && storage->version != version_;
  }

 private:
  std::weak_ptr<Storage> storage_;
  Index version_ = 0;
};

// A tensor's place in the graph. Edges point from results to inputs, so a graph lives exactly as
// long as one of its results does.
struct Node {
  struct Input {
    std::shared_ptr<Node> node;  // null if that input needs no gradient
    Watch values;
  };

  explicit Node(const Array& values) : shape(values.shape()), dtype(values.dtype()) {}
  ~Node();
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  bool is_leaf() const { return op == nullptr; }

  Shape shape;
  DType dtype;

  // The op that made the tensor.
  const char* op = nullptr;
  pool::Vector<Input> inputs;
  Watch output;
  std::shared_ptr<detail::Backward> backward;
  Index depth = 0;  // the longest path to a leaf

  Array incoming;  // the gradient gathered so far, during a backward pass

  // Leaves keep their gradient, laid out like their values so that optimizers read both in step.
  bool keeps_grad = false;
  Dims grad_order;
  Tensor grad;
};

}  // namespace gradus
