#pragma once

#include <functional>
#include <map>

#include "autograd/gradient_sum.hpp"
#include "autograd/node.hpp"

namespace gradus {

// One walk through a history, from a result towards the leaves. `backward` and `grad` differ in
// which gradients they want, and in what they do with them.
class BackwardPass {
 public:
  virtual ~BackwardPass() = default;

  // Starts at `result`, whose gradient is `seed`.
  void run(const Tensor& result, const Tensor& seed);

  // Whether a gradient is to be sent to the node.
  virtual bool wants(const Node& node) const = 0;

  // Where the node's gradient is gathered.
  GradientSum& gradient_of(const std::shared_ptr<Node>& node);

 protected:
  // Whether `receive` has to see the gradient of a view, which may otherwise never be put together.
  virtual bool looks_at(const Node& node) const = 0;

  // Is shown each gradient once it is complete. Returns whether to take it back through the op.
  virtual bool receive(Node& node, const Tensor& gradient) = 0;

  // Is called once the op's derivative has run.
  virtual void leave(Node& /*node*/) {}

 private:
  struct Waiting {
    explicit Waiting(std::shared_ptr<Node> waiter) : node(std::move(waiter)) {}

    std::shared_ptr<Node> node;
    GradientSum gradient;
    pool::Vector<GradientSum> several;  // in the place of `gradient`
  };

  Waiting& waiting_for(const std::shared_ptr<Node>& node);
  void visit(Waiting& next);
  void differentiate(const std::shared_ptr<Node>& node, std::span<Tensor> dy);

  // By rank.
  std::map<Index, Waiting, std::greater<>, pool::Allocator<std::pair<const Index, Waiting>>>
      waiting_;
};

// Under `create_graph` even this has a history. So has every gradient that ops make of it, and one
// that has none was not made by ops.
Tensor constant_gradient(const Shape& shape, double value, DType dtype);

[[noreturn]] void refuse_converted_input(const Node& node);

// The gradient as a tensor of its own, laid out in `order`: itself if it is one, or else a copy.
Tensor owned(const Tensor& gradient, const Dims& order);

// What `Tensor::backward` does instead, on this thread. It is null but under a `HessianProduct`.
using Redirection = std::function<void(const Tensor& output, const Tensor& seed)>;
Redirection*& redirected_backward();

}  // namespace gradus
