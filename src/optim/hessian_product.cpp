#include "gradus/optim/hessian_product.hpp"

#include <utility>

#include "autograd/backward.hpp"
#include "gradus/autograd/grad.hpp"
#include "gradus/ops/arithmetic.hpp"

namespace gradus::optim {

// H v is the gradient of g · v, where g is the loss's gradient: two backward passes, and no matrix.
std::vector<Tensor> hessian_times(const Tensor& loss, const std::vector<Tensor>& inputs,
                                  const std::vector<Tensor>& v) {
  throw_unless(!inputs.empty() && std::ranges::equal(inputs, v, {}, &Tensor::shape, &Tensor::shape),
               "hessian_times: v needs a tensor of the same shape for each input");
  const Tensor nothing = 0 * inputs[0].sum();  // so that a linear loss gives zeros, and no error
  const std::vector<Tensor> g = grad(loss + nothing, inputs, {.create_graph = true});
  Tensor slope = nothing;
  for (std::size_t i = 0; i < g.size(); ++i) {
    slope = slope + (g[i] * v[i].detach()).sum();
  }
  return grad(slope, inputs);
}

HessianProduct::HessianProduct(std::vector<Tensor> inputs, std::vector<Tensor> v) {
  backward_ = [this, inputs = std::move(inputs), v = std::move(v)](const Tensor& output,
                                                                   const Tensor& seed) {
    const std::vector<Tensor> products = hessian_times((output * seed).sum(), inputs, v);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Tensor so_far = inputs[i].grad();
      inputs[i].set_grad(so_far.defined() ? so_far + products[i] : products[i]);
    }
    was_used_ = true;
  };
  outer_ = std::exchange(redirected_backward(), &backward_);
}

HessianProduct::~HessianProduct() {
  redirected_backward() = outer_;
}

bool HessianProduct::is_under_way() {
  return redirected_backward() != nullptr;
}

}  // namespace gradus::optim
