// What a derivative can ask of the backward pass that runs it.
#include <algorithm>

#include "autograd/backward.hpp"

namespace gradus {
namespace {

const Node::Input& input_at(const Node& node, std::size_t position) {
  throw_unless(position < node.inputs.size(), node.name, ": there is no input ", position,
               "; the op recorded ", node.inputs.size());
  return node.inputs[position];
}

void check_has_output(const Node& node, std::size_t position, std::size_t count) {
  throw_unless(position < count, node.name, ": there is no output ", position, "; the op has ",
               count);
}

bool broadcasts_to(const Shape& small, const Shape& large) {
  return small.size() <= large.size() &&
         std::equal(small.begin(), small.end(), large.end() - small.size(),
                    [](Index a, Index b) { return a == 1 || a == b; });
}

// The gradient as a term of an input's, of which `shape` is the whole or a slice.
Tensor fitted(const Node& node, std::size_t input, const Shape& shape, const Tensor& gradient) {
  const Node& target = *node.inputs[input].node;
  if (target.abandoned) {
    refuse_converted_input(node);
  }
  throw_unless(broadcasts_to(shape, gradient.shape()), node.name, ": input ", input,
               " has the shape ", shape, ", but its gradient has ", gradient.shape());
  throw_unless(!is_grad_enabled() || gradient.requires_grad(), "grad: the derivative of ",
               node.name,
               " cannot be differentiated again, since it is not made of ops on dy; a loop over "
               "the elements belongs in `fused_derivative`");
  return sum_to(gradient, shape, target.output.dtype);
}

}  // namespace

bool InputGradients::needs(std::size_t input) const {
  const std::shared_ptr<Node>& target = input_at(*node_, input).node;
  return target != nullptr && pass_.wants(*target);
}

const Shape& InputGradients::input_shape(std::size_t input) const {
  const std::shared_ptr<Node>& target = input_at(*node_, input).node;
  throw_unless(target != nullptr, node_->name, ": input ", input,
               " needs no gradient, so its shape was not kept");
  return target->output.shape;
}

void InputGradients::add(std::size_t input, const Tensor& gradient) {
  if (needs(input)) {
    const Tensor term = fitted(*node_, input, input_shape(input), gradient);
    pass_.gradient_of(node_->inputs[input].node).add(term);
  }
}

void InputGradients::add(std::size_t input, const SliceOf& slice, const Tensor& gradient) {
  if (needs(input)) {
    const Shape& whole = input_shape(input);
    const auto [axis, start, count, step] = slice;
    const bool fits = axis >= 0 && axis < whole.size() && start >= 0 && step > 0 && count >= 0 &&
                      count <= pieces_in(whole[axis] - start, step);
    throw_unless(fits, node_->name, ": the slice lies outside input ", input, ", of the shape ",
                 whole);
    const Tensor term = fitted(*node_, input, whole.with(axis, count), gradient);
    pass_.gradient_of(node_->inputs[input].node).add(whole, {slice}, term);
  }
}

const Tensor& Backward::dy(std::size_t output) const {
  check_has_output(*node_, output, output_count());
  if (!dy_[output].defined()) {
    const Node::Output& unused = node_->several[output];
    dy_[output] = constant_gradient(unused.shape, 0, unused.dtype);
  }
  return dy_[output];
}

std::size_t Backward::input_count() const {
  return node_->inputs.size();
}

const Tensor& Backward::input(std::size_t position) const {
  throw_unless(includes(node_->op->keeps, keep_input(position)), node_->name,
               ": the derivative reads input ", position, ", which `keeps` leaves out");
  return input_at(*node_, position).kept;
}

Tensor Backward::output(std::size_t position) const {
  check_has_output(*node_, position, output_count());
  const bool is_alone = node_->several.empty();
  const Tensor& kept = (is_alone ? node_->output : node_->several[position]).kept;
  throw_unless(kept.defined(), node_->name,
               ": the derivative reads an output, which `keeps` leaves out");
  if (!is_grad_enabled()) {
    return kept;
  }
  return is_alone ? Tensor(kept.array(), node_)
                  : one_of_several(node_, static_cast<Index>(position), kept.array());
}

void detail::refuse_to_differentiate(const char* op, bool has_first_derivative) {
  throw_unless(has_first_derivative, "backward: ", op, " has no derivative");
  throw_error("grad: the derivative of ", op, " cannot be differentiated again, as create_graph ",
              "needs; write the op as a struct with a `derivative`, and run it with apply_op");
}

}  // namespace gradus
