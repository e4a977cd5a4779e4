#include "gradus/autograd/record.hpp"

#include <algorithm>
#include <atomic>

#include "autograd/node.hpp"

namespace gradus {

bool needs_recording(std::span<const Tensor> inputs) {
  return is_grad_enabled() && std::any_of(inputs.begin(), inputs.end(), [](const Tensor& input) {
           return input.requires_grad();
         });
}

Tensor detail::attach(const char* op, const Array& result, std::span<const Tensor> inputs,
                      std::shared_ptr<Backward> backward) {
  auto node = pool::make_shared<Node>(result, op);
  node->output = Watch(result);
  node->backward = std::move(backward);
  node->inputs.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    node->inputs.push_back(input.defined() ? Node::Input{input.node(), Watch(input.array())}
                                           : Node::Input{});
  }
  return {result, std::move(node)};
}

Node::Node(const Array& values, const char* op)
    : shape(values.shape()), dtype(values.dtype()), op(op) {
  static std::atomic<Index> nodes_made = 0;
  rank = is_leaf() ? -++nodes_made : ++nodes_made;
}

// Left to itself, each node would destroy its inputs, and a long chain would overflow the stack.
// So this takes over the inputs of every node that is about to die with it.
Node::~Node() {
  backward = nullptr;  // first, since the tensors that it saved also hold the inputs
  while (!inputs.empty()) {
    const std::shared_ptr<Node> input = std::move(inputs.back().node);
    inputs.pop_back();
    if (input.use_count() == 1) {
      input->backward = nullptr;
      std::move(input->inputs.begin(), input->inputs.end(), std::back_inserter(inputs));
      input->inputs.clear();
    }
  }
}

}  // namespace gradus
