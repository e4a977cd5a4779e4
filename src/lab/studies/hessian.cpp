// H v = (g(x + h v) - g(x)) / h, for a tiny step h.
//
// Where the step crosses a kink, the gradient jumps, and the quotient is off by the jump over h.
// Among millions of activations, some kink is always near. But a kink lies on one side only, and
// its error differs for every h. So steps go to each side in turn, ever shorter, until two of the
// quotients agree.
#include "gradus/lab/curvature.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/join.hpp"
#include "gradus/optim/parameters.hpp"
#include "gradus/train/batches.hpp"
#include "lab/studies/vectors.hpp"
#include "train/loss_in_parts.hpp"

namespace gradus::lab {
namespace {

constexpr Index batch_size = 64;

// As a share of the weights' norm. Rounding then costs a quotient all but six or seven digits.
constexpr double step_share = 1e-10;
constexpr double least_norm = 10;
constexpr double shortening = 4;
constexpr int step_lengths = 6;

constexpr double agreement = 1e-4;  // as a share of the largest product
constexpr double gradient_rounding = 1e-15;

// A zero bias behind blank pixels puts many ReLUs exactly on their kinks, which every step would
// cross. This many steps below zero they are off, which is what `backward` takes them to be.
constexpr double steps_below_zero = 10;

struct Quotient {
  Tensor product;
  double norm;
};

// Puts the weights back, however the evaluation ends.
struct RestoreWeights {
  ~RestoreWeights() { optim::vector_to_parameters(weights, parameters); }

  const std::vector<Tensor>& parameters;
  Tensor weights = optim::parameters_to_vector(parameters);
};

}  // namespace

Hessian::Hessian(nn::Module& model, const Dataset& data, LossFunction loss)
    : model_(model), loss_(std::move(loss)), samples_(data.size()) {
  for (const Tensor& parameter : model.parameters()) {
    throw_unless(parameter.dtype() == DType::f64,
                 "Hessian: differences of gradients need f64, but the model is ", parameter.dtype(),
                 "; convert it, or a second one with its weights, by to(DType::f64)");
    if (parameter.requires_grad()) {
      parameters_.push_back(parameter);
    }
  }
  throw_unless(!parameters_.empty(), "Hessian: the model has no parameters that are not frozen");
  throw_unless(samples_ > 0, "Hessian: there are no samples");
  for (const Batch& batch :
       Batches(data, {.size = batch_size, .shuffle = false, .dtype = DType::f64})) {
    batches_.push_back(batch);
  }
  const Tensor weights = optim::parameters_to_vector(parameters_);
  longest_step_ = step_share * std::max(norm(weights), least_norm);
  centre_ = weights - steps_below_zero * longest_step_ * (weights == 0).to(DType::f64);
  centre_gradient_ = gradient_at(centre_);
}

Tensor Hessian::gradient_at(const Tensor& point) const {
  const nn::EvalMode eval(model_);
  const RestoreWeights restore{parameters_};
  optim::vector_to_parameters(point, parameters_);
  model_.zero_grad();
  LossInParts loss(loss_, samples_, [&] {
    std::vector<Tensor> targets(batches_.size());
    std::ranges::transform(batches_, targets.begin(), &Batch::targets);
    return cat(targets);
  });
  for (const auto& [inputs, targets] : batches_) {
    const double share = static_cast<double>(inputs.size(0)) / static_cast<double>(samples_);
    (share * loss.of_part(model_(inputs), targets)).backward();
  }
  Tensor gradient = optim::gradients_to_vector(parameters_);
  model_.zero_grad();
  throw_unless(std::isfinite(norm(gradient)), "Hessian: the gradient is not finite");
  return gradient;
}

Tensor Hessian::times(const Tensor& v) {
  throw_unless(v.dtype() == DType::f64 && v.shape() == centre_.shape(),
               "Hessian: the vector must be f64 ", centre_.shape(), ", but it is ", v.dtype(), " ",
               v.shape());
  const double length = norm(v);
  if (length == 0) {
    return zeros_like(v);
  }
  const Tensor direction = v.detach() / length;
  const double rounding = gradient_rounding * (1 + norm(centre_gradient_));
  std::vector<Quotient> earlier;
  for (int shortened = 0; shortened < step_lengths; ++shortened) {
    const double step = longest_step_ / std::pow(shortening, shortened);
    for (const double h : {step, -step}) {
      const Tensor product = (gradient_at(centre_ + h * direction) - centre_gradient_) / h;
      for (const Quotient& other : earlier) {
        const double scale = std::max(largest_product_, other.norm);
        if (norm(product - other.product) <= agreement * scale + rounding / step) {
          largest_product_ = scale;
          return (product + other.product) * (length / 2);
        }
      }
      earlier.push_back({product, norm(product)});
    }
  }
  throw_error("Hessian: the loss has kinks on both sides of these weights, however short the step");
}

}  // namespace gradus::lab
