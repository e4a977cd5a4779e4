#include "gradus/autograd/grad.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "autograd/backward.hpp"

namespace gradus {
namespace {

// The pass of `grad`. It runs only the derivatives that lie between the output and the inputs.
class ToInputs final : public BackwardPass {
 public:
  ToInputs(const Tensor& output, const std::vector<Tensor>& inputs) {
    Index lowest = std::abs(output.node()->rank);
    for (const Tensor& input : inputs) {
      gradients_[input.node().get()] = {};
      lowest = std::min(lowest, std::abs(input.node()->rank));  // no older op can depend on it
    }
    const auto is_wanted = [&](const Node::Input& input) {
      return input.node != nullptr && wants(*input.node);
    };
    for (const Node* node : history_of(*output.node(), lowest)) {
      // Where a freed op led is no longer known. To run it is an error; to skip it, a wrong zero.
      const bool is_freed = !node->is_leaf() && node->op == nullptr && node->rank > lowest;
      if (is_freed || std::ranges::any_of(node->inputs, is_wanted)) {
        on_the_way_.insert(node);
      }
    }
  }

  bool wants(const Node& node) const override {
    return gradients_.contains(&node) || on_the_way_.contains(&node);
  }

  const Tensor& gradient(const Tensor& input) {
    Tensor& found = gradients_.at(input.node().get());
    if (!found.defined()) {
      found = Array::full(input.shape(), 0, input.dtype());
    }
    return found;
  }

 private:
  bool looks_at(const Node& node) const override { return gradients_.contains(&node); }

  bool receive(Node& node, const Tensor& gradient) override {
    if (looks_at(node)) {
      gradients_[&node] = gradient;
    }
    return on_the_way_.contains(&node);
  }

  std::unordered_map<const Node*, Tensor> gradients_;
  std::unordered_set<const Node*> on_the_way_;
};

// A copy of a gradient that counts as a function of all that the output is. The slope of a straight
// line is a constant, and would otherwise have no history to take a second derivative through.
struct GradientOfOutput {
  static constexpr const char* name = "grad";
  static constexpr Keep keeps = Keep::nothing;

  Array forward(const Array& gradient, const Array& /*output*/) const {
    return owned(gradient, order).array();
  }

  static Tensor derivative(Backward& pass) { return pass.dy(); }

  Dims order;
};

void check_arguments(const Tensor& output, const std::vector<Tensor>& inputs) {
  throw_unless(output.numel() == 1, "grad: the output must have one element, but its shape is ",
               output.shape(), "; take its sum() or mean()");
  throw_unless(output.requires_grad(), "grad: the output has no history. It depends on nothing ",
               "that requires a gradient, or was made under NoGrad, or is a gradient that was ",
               "taken without create_graph");
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    throw_unless(inputs[i].requires_grad(), "grad: input ", i,
                 " does not require a gradient; call requires_grad_() on it before it is used");
  }
}

}  // namespace

std::vector<Tensor> grad(const Tensor& output, const std::vector<Tensor>& inputs,
                         const GradOptions& options) {
  check_arguments(output, inputs);
  ToInputs pass(output, inputs);
  throw_unless(pass.wants(*output.node()), "grad: the output depends on none of the inputs; pass ",
               "the very tensors that it was computed from");
  const GradMode mode(options.create_graph);
  pass.run(output, constant_gradient(output.shape(), 1, output.dtype()));

  std::vector<Tensor> results;
  for (const Tensor& input : inputs) {
    const Tensor& found = pass.gradient(input);
    const Dims order = input.array().memory_order();
    results.push_back(options.create_graph ? apply_op(GradientOfOutput{order}, {found, output})
                                           : owned(found, order));
  }
  return results;
}

}  // namespace gradus
