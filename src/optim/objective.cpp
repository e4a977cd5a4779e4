#include "optim/objective.hpp"

#include <utility>

#include "gradus/ops/create.hpp"
#include "gradus/optim/hessian_product.hpp"
#include "ops/batch_statistics.hpp"

namespace gradus::optim {

Objective::Objective(const Optimizer::Closure& closure, const std::vector<Tensor>& parameters)
    : closure_(closure), parameters_(parameters), random_(random_state()), loss_(closure()) {
  keep_gradients();
}

Tensor Objective::again() const {
  const RandomState later = std::exchange(random_state(), random_);
  const ops::StatisticsMomentum hold(0);
  std::ranges::for_each(parameters_, &Tensor::zero_grad);
  Tensor loss = closure_();
  random_state() = later;
  return loss;
}

void Objective::keep_gradients() {
  gradients_.clear();
  std::ranges::transform(parameters_, std::back_inserter(gradients_), &Tensor::grad);
}

void Objective::put_gradients_back() const {
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    if (!gradients_[i].defined()) {
      parameters_[i].zero_grad();
    } else if (!parameters_[i].grad().is_same(gradients_[i])) {
      parameters_[i].set_grad(gradients_[i]);
    }
  }
}

double Objective::loss_at(const std::vector<Tensor>& some,
                          const std::vector<Tensor>& weights) const {
  const Detour there(some, weights);
  const double loss = again().item();
  put_gradients_back();
  return loss;
}

std::vector<Tensor> Objective::hessian_times(const std::vector<Tensor>& some,
                                             const std::vector<Tensor>& v) const {
  const HessianProduct product(some, v);
  again();
  throw_unless(product.was_used(), "this rule needs second derivatives, so its closure must call ",
               "backward(), and not set the gradients itself");
  std::vector<Tensor> products;
  products.reserve(some.size());
  for (const Tensor& parameter : some) {
    products.push_back(parameter.grad().defined() ? parameter.grad() : zeros_like(parameter));
  }
  put_gradients_back();
  return products;
}

Detour::Detour(const std::vector<Tensor>& parameters, const std::vector<Tensor>& weights)
    : parameters_(parameters) {
  const NoGrad no_grad;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    own_.push_back(parameters[i].clone());
    parameters[i].copy_(weights.at(i).reshape(parameters[i].shape()));
  }
}

Detour::~Detour() {
  const NoGrad no_grad;
  for (std::size_t i = 0; i < own_.size(); ++i) {
    parameters_[i].copy_(own_[i]);
  }
}

}  // namespace gradus::optim
