#include "gradus/lab/curvature.hpp"
#include "gradus/nn/summary.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/join.hpp"
#include "gradus/optim/hessian_product.hpp"
#include "gradus/optim/parameters.hpp"
#include "gradus/train/batches.hpp"
#include "lab/studies/vectors.hpp"
#include "optim/objective.hpp"
#include "train/loss_in_parts.hpp"

namespace gradus::lab {
namespace {

constexpr Index batch_size = 32;  // a product keeps about twice what a gradient does

// A tensor for each parameter.
std::vector<Tensor> parts_of(const Tensor& vector, const std::vector<Tensor>& parameters) {
  std::vector<Tensor> parts(parameters.size());
  std::ranges::transform(parameters, parts.begin(), [](const Tensor& x) { return zeros_like(x); });
  optim::vector_to_parameters(vector, parts);
  return parts;
}

}  // namespace

Hessian::Hessian(nn::Module& model, const Dataset& data, LossFunction loss)
    : model_(model), loss_(std::move(loss)), samples_(data.size()) {
  std::ranges::copy_if(model.parameters(), std::back_inserter(parameters_), &Tensor::requires_grad);
  throw_unless(!parameters_.empty(), "Hessian: the model has no parameters that are not frozen");
  throw_unless(samples_ > 0, "Hessian: there are no samples");
  const DType dtype = nn::parameter_dtype(model);
  for (const Batch& batch : Batches(data, {.size = batch_size, .shuffle = false, .dtype = dtype})) {
    batches_.push_back(batch);
  }
  weights_ = optim::parameters_to_vector(parameters_);
}

Tensor Hessian::times(const Tensor& v) {
  throw_unless(v.dtype() == DType::f64 && v.shape() == weights_.shape(),
               "Hessian: the vector must be f64 ", weights_.shape(), ", but it is ", v.dtype(), " ",
               v.shape());
  const nn::EvalMode eval(model_);
  const optim::Detour there(parameters_, parts_of(weights_, parameters_));
  LossInParts loss(loss_, samples_, [&] {
    std::vector<Tensor> targets(batches_.size());
    std::ranges::transform(batches_, targets.begin(), &Batch::targets);
    return cat(targets);
  });
  const std::vector<Tensor> v_parts = parts_of(v, parameters_);
  Tensor product = zeros_like(v);
  for (const auto& [inputs, targets] : batches_) {
    const double share = static_cast<double>(inputs.size(0)) / static_cast<double>(samples_);
    const Tensor part = share * loss.of_part(model_(inputs), targets);
    product += optim::parameters_to_vector(optim::hessian_times(part, parameters_, v_parts));
  }
  throw_unless(std::isfinite(norm(product)), "Hessian: the product is not finite");
  return product;
}

}  // namespace gradus::lab
