// The backward pass. It takes the waiting node of the highest rank, whose gradient must therefore
// be complete. Leaves come last, so an error changes none of them.
#include "autograd/backward.hpp"

#include <algorithm>

namespace gradus {
namespace {

void check_can_run(const Node& node) {
  throw_unless(node.op != nullptr, "backward: an earlier backward freed this graph (at ", node.name,
               "); call backward({}, true) to retain it, or detach() what is reused");
  if (std::ranges::any_of(node.inputs, &Node::Value::was_replaced)) {
    refuse_converted_input(node);
  }
  const bool changed = node.output.has_changed() ||
                       std::ranges::any_of(node.inputs, &Node::Value::has_changed) ||
                       std::ranges::any_of(node.several, &Node::Value::has_changed);
  throw_unless(!changed, "backward: an input or the result of ", node.name,
               " was changed in place (by an optimizer step, a load or an edit) after the forward "
               "pass; run the forward pass again");
}

// The pass of `Tensor::backward`: it adds to each `grad()`, and frees the history behind it.
class IntoLeaves final : public BackwardPass {
 public:
  explicit IntoLeaves(bool retain_graph) : retain_graph_(retain_graph) {}

  bool wants(const Node& /*node*/) const override { return true; }

 private:
  bool looks_at(const Node& node) const override { return node.keeps_grad; }

  bool receive(Node& node, const Tensor& gradient) override {
    if (node.keeps_grad) {
      const std::lock_guard lock(node.grad_lock);
      if (node.grad.defined()) {
        add_in_place(node.grad.array(), gradient.array());
        node.grad.array().mark_changed();
      } else if (node.is_leaf()) {
        node.grad = owned(gradient, node.grad_order);
      } else {  // it goes on through the op
        node.grad = owned(gradient.array().clone(), node.grad_order);
      }
    }
    return !node.is_leaf();
  }

  // The parts of a split may each have a backward pass of their own, and their op holds no memory.
  void leave(Node& node) override {
    const bool stays = !node.several.empty() && node.op->keeps == Keep::nothing;
    if (!retain_graph_ && !stays) {
      node.op = nullptr;
      node.inputs.clear();
      node.output.kept = {};
      node.several.clear();
    }
  }

  bool retain_graph_;
};

}  // namespace

void refuse_converted_input(const Node& node) {
  throw_error("backward: an input of ", node.name,
              " was frozen or converted after the forward pass (by freeze, requires_grad_ or a "
              "module's to); run the forward pass again");
}

void BackwardPass::run(const Tensor& result, const Tensor& seed) {
  gradient_of(result.node()).add(sum_to(seed, result.shape(), result.dtype()));
  while (!waiting_.empty()) {
    visit(waiting_.extract(waiting_.begin()).mapped());
  }
}

void BackwardPass::visit(Waiting& next) {
  Node& node = *next.node;
  if (!next.several.empty()) {
    pool::Vector<Tensor> dy(node.several.size());
    for (std::size_t i = 0; i < dy.size(); ++i) {
      dy[i] = next.several[i].take(node.several[i].shape);
    }
    return differentiate(next.node, dy);
  }
  if (next.gradient.has_only_parts() && node.op != nullptr && node.op->is_view && !looks_at(node)) {
    check_can_run(node);
    const std::shared_ptr<Node>& base = node.inputs[0].node;
    if (base->abandoned) {
      refuse_converted_input(node);
    }
    next.gradient.hand_parts_to(gradient_of(base), base->output.shape, node.op);
    return leave(node);
  }
  Tensor dy = next.gradient.take(node.output.shape);
  if (receive(node, dy)) {
    differentiate(next.node, {&dy, 1});
  }
}

void BackwardPass::differentiate(const std::shared_ptr<Node>& node, std::span<Tensor> dy) {
  check_can_run(*node);
  if (node->position < 0) {
    Backward pass(node, *this, dy);
    node->op->backward(pass);
  } else {
    const std::shared_ptr<Node>& shared = node->inputs[0].node;
    if (shared->op == nullptr) {
      check_can_run(*shared);
    }
    pool::Vector<GradientSum>& sums = waiting_for(shared).several;
    sums.resize(shared->several.size());
    sums[node->position].add(dy[0]);
  }
  leave(*node);
}

BackwardPass::Waiting& BackwardPass::waiting_for(const std::shared_ptr<Node>& node) {
  return waiting_.try_emplace(node->rank, node).first->second;
}

GradientSum& BackwardPass::gradient_of(const std::shared_ptr<Node>& node) {
  return waiting_for(node).gradient;
}

Tensor constant_gradient(const Shape& shape, double value, DType dtype) {
  const Tensor gradient = Array::full({}, value, dtype).broadcast_to(shape);
  return gradient.requires_grad_(is_grad_enabled() && is_floating(dtype));
}

Tensor owned(const Tensor& gradient, const Dims& order) {
  if (is_unshared(gradient) && gradient.array().has_order(order)) {
    return gradient;
  }
  const Array copy = Array::empty(gradient.shape(), gradient.dtype(), order);
  copy.copy_from(gradient.array());
  return copy;
}

void Tensor::backward(const Tensor& gradient, bool retain_graph) const {
  throw_unless(
      node() != nullptr,
      "backward: the tensor depends on nothing that requires a gradient, or was made under NoGrad");
  if (gradient.defined()) {
    throw_unless(gradient.shape() == shape(), "backward: the tensor's shape is ", shape(),
                 ", but the gradient's is ", gradient.shape());
  } else {
    throw_unless(numel() == 1, "backward: the tensor must have one element, but its shape is ",
                 shape(), "; take its sum() or mean(), or pass a gradient");
  }
  const Tensor seed = gradient.defined() ? gradient : Array::full(shape(), 1, dtype());
  if (const Redirection* instead = redirected_backward()) {
    return (*instead)(*this, seed);
  }
  const NoGrad no_grad;
  IntoLeaves(retain_graph).run(*this, seed);
}

Redirection*& redirected_backward() {
  thread_local Redirection* instead = nullptr;
  return instead;
}

}  // namespace gradus
