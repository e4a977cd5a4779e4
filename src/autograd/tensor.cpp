#include "gradus/autograd/tensor.hpp"

#include "autograd/node.hpp"

namespace gradus {
namespace {

thread_local bool grad_enabled = true;

}  // namespace

NoGrad::NoGrad() : was_enabled_(std::exchange(grad_enabled, false)) {}

NoGrad::~NoGrad() {
  grad_enabled = was_enabled_;
}

GradMode::GradMode(bool enabled) : was_enabled_(std::exchange(grad_enabled, enabled)) {}

GradMode::~GradMode() {
  grad_enabled = was_enabled_;
}

bool is_grad_enabled() {
  return grad_enabled;
}

Tensor::Tensor(Array values) {
  if (values.defined()) {
    state_ = pool::make_shared<State>(std::move(values), nullptr);
  }
}

Tensor::Tensor(Array values, std::shared_ptr<Node> node) {
  if (values.defined()) {
    state_ = pool::make_shared<State>(std::move(values), std::move(node));
  }
}

Tensor Tensor::requires_grad_(bool wanted) const {
  if (!wanted) {
    throw_unless(is_leaf(), "requires_grad_: only a leaf can stop requiring it; use detach()");
    if (const std::shared_ptr<Node> leaf = std::exchange(state().node, nullptr)) {
      leaf->abandoned = true;
    }
  } else if (!requires_grad()) {
    throw_unless(is_floating(dtype()), "requires_grad_: the tensor must be f32 or f64, but it is ",
                 dtype());
    state().node = pool::make_shared<Node>();
    node()->output.shape = shape();
    node()->output.dtype = dtype();
    retain_grad();
  }
  return *this;
}

bool Tensor::is_leaf() const {
  return node() == nullptr || node()->is_leaf();
}

Tensor Tensor::retain_grad() const {
  throw_unless(requires_grad(), "retain_grad: the tensor does not require a gradient");
  node()->keeps_grad = true;
  node()->grad_order = array().memory_order();
  return *this;
}

Tensor Tensor::grad() const {
  if (node() == nullptr) {
    return {};
  }
  throw_unless(
      node()->keeps_grad,
      "grad: this tensor is the result of an op, not a leaf; call retain_grad() before backward");
  return node()->grad;
}

void Tensor::set_grad(const Tensor& gradient) const {
  throw_unless(requires_grad() && is_leaf(),
               "set_grad: the tensor must be a leaf that requires a gradient");
  throw_unless(gradient.shape() == shape(), "set_grad: the tensor's shape is ", shape(),
               ", but the gradient's is ", gradient.shape());
  const Array copy = Array::empty_like(array());
  copy.copy_from(gradient.array());
  node()->grad = copy;
}

void Tensor::zero_grad() const {
  if (node() != nullptr) {
    node()->grad = {};
  }
}

}  // namespace gradus
