// The forward half of autograd: running an op, and recording it in its results' history.
#include "gradus/autograd/apply.hpp"

#include <algorithm>
#include <atomic>

#include "autograd/node.hpp"
#include "autograd/observer.hpp"
#include "gradus/autograd/capture.hpp"

namespace gradus {
namespace {

thread_local OpObserver* observer = nullptr;

Op::Outputs run(Op& op, std::span<const Tensor> inputs) {
  return observer == nullptr ? op.forward(inputs) : observer->run(op, inputs);
}

std::shared_ptr<Node> new_node(std::shared_ptr<const Op> op, std::span<const Tensor> inputs) {
  auto node = pool::make_shared<Node>(std::move(op));
  node->inputs.resize(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].defined()) {
      Node::Input& input = node->inputs[i];
      input.node = inputs[i].node();
      input.stamp = EditStamp(inputs[i].array());
      input.kept = includes(node->op->keeps, keep_input(i)) ? inputs[i] : Tensor();
    }
  }
  return node;
}

void describe(Node::Output& output, const Array& values, bool is_kept) {
  output.stamp = EditStamp(values);
  output.kept = is_kept ? values : Tensor();
  output.shape = values.shape();
  output.dtype = values.dtype();
}

}  // namespace

bool needs_recording(std::span<const Tensor> inputs) {
  const auto requires_grad = [](const Tensor& input) { return input.requires_grad(); };
  return is_grad_enabled() && std::any_of(inputs.begin(), inputs.end(), requires_grad);
}

Tensor detail::apply_for_one(std::shared_ptr<Op> op, std::span<const Tensor> inputs) {
  Op::Outputs outputs = run(*op, inputs);
  auto& result = std::get<Array>(outputs);
  if (!is_floating(result.dtype()) || !needs_recording(inputs)) {
    return std::move(result);
  }
  std::shared_ptr<Node> node = new_node(std::move(op), inputs);
  describe(node->output, result, includes(node->op->keeps, Keep::outputs));
  return {std::move(result), std::move(node)};
}

std::vector<Tensor> detail::apply_for_several(std::shared_ptr<Op> op,
                                              std::span<const Tensor> inputs) {
  Op::Outputs outputs = run(*op, inputs);
  const std::span<Array> arrays = as_list(outputs);
  if (!needs_recording(inputs)) {
    return {arrays.begin(), arrays.end()};
  }
  const std::shared_ptr<Node> shared = new_node(std::move(op), inputs);
  shared->several.resize(arrays.size());
  std::vector<Tensor> results(arrays.size());
  for (Index i = 0; i < std::ssize(arrays); ++i) {
    describe(shared->several[i], arrays[i], includes(shared->op->keeps, Keep::outputs));
    results[i] = one_of_several(shared, i, arrays[i]);
  }
  return results;
}

Tensor one_of_several(const std::shared_ptr<Node>& shared, Index position, const Array& values) {
  if (!is_floating(values.dtype())) {
    return values;
  }
  auto node = pool::make_shared<Node>(shared->op);
  node->inputs.emplace_back().node = shared;
  node->position = position;
  describe(node->output, values, false);
  return {values, std::move(node)};
}

std::span<Array> as_list(Op::Outputs& outputs) {
  auto* several = std::get_if<std::vector<Array>>(&outputs);
  return several != nullptr ? std::span(*several) : std::span(&std::get<Array>(outputs), 1);
}

const Array& detail::TensorOrArray::no_array() {
  static const Array undefined;
  return undefined;
}

void detail::check_input_count(const char* op, std::size_t taken, std::size_t given) {
  throw_unless(taken == given, op, ": its forward takes ", taken, " inputs, but there are ", given);
}

bool is_capturing() {
  return observer != nullptr && observer->captures();
}

void capture_edit(const Tensor& target, const Tensor& values) {
  if (!is_capturing()) {
    (is_captured(target) ? target : values).array().check_readable("an edit");
  }
  observer->edit(target.array(), values.array());
}

void refuse_draws_since(const RandomState& before) {
  throw_unless(std::exchange(random_state(), before).streams_drawn == before.streams_drawn,
               "capture: the forward pass draws random numbers, which would be the same on every "
               "call; draw them only in training, or pass them as an input");
}

OpObserver::OpObserver() : outer_(std::exchange(observer, this)) {}

OpObserver::~OpObserver() {
  observer = outer_;
}

Node::Node(std::shared_ptr<const Op> made_by)
    : name(made_by == nullptr ? "leaf" : made_by->name), op(std::move(made_by)) {
  static std::atomic<Index> nodes_made = 0;
  rank = op == nullptr ? -++nodes_made : ++nodes_made;
}

// Left to itself, each node would destroy its inputs, and a long chain would overflow the stack.
// So this takes over the inputs of every node that is about to die with it.
Node::~Node() {
  op = nullptr;  // first, since the tensors that it holds also hold the inputs
  while (!inputs.empty()) {
    const std::shared_ptr<Node> input = std::move(inputs.back().node);
    inputs.pop_back();
    if (input.use_count() == 1) {
      input->op = nullptr;
      std::move(input->inputs.begin(), input->inputs.end(), std::back_inserter(inputs));
      input->inputs.clear();
    }
  }
}

}  // namespace gradus
