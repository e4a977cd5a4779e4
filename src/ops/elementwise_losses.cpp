#include "gradus/ops/activations.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/math.hpp"
#include "ops/evaluate.hpp"
#include "ops/reduce_losses.hpp"

namespace gradus {
namespace {

// The target in the prediction's type. Broadcasting here would silently compare every prediction
// with every target.
Tensor checked_target(std::string_view op, const Tensor& prediction, const Tensor& target) {
  check_floating(op, prediction);
  throw_unless(prediction.shape() == target.shape(), op,
               ": the shapes must be the same, but the prediction's is ", prediction.shape(),
               " and the target's is ", target.shape());
  return target.to(prediction.dtype());
}

void check_probabilities(std::string_view op, std::string_view name, const Tensor& values) {
  const Tensor flat = values.detach().flatten();
  if (flat.numel() > 0 && !(flat.min().item() >= 0 && flat.max().item() <= 1)) {
    const auto position = ((flat >= 0) & (flat <= 1)).argmin().item<Index>();
    throw_error(op, ": each ", name, " must be from 0 to 1, but the one at position ", position,
                " is ", rounded_text(flat[position].item(), 7));
  }
}

}  // namespace

Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& target,
                            Reduction reduction) {
  constexpr const char* op = "binary_cross_entropy";
  constexpr double lowest_log = -100;
  constexpr double least_variance = 1e-12;
  const Tensor wanted = checked_target(op, probabilities, target);
  check_probabilities(op, "prediction", probabilities);
  check_probabilities(op, "target", wanted);
  const Tensor p = probabilities.detach();
  const Tensor t = wanted.detach();
  const Tensor log_no = maximum(log1p(-p), lowest_log);
  const Tensor log_odds_against = log_no - maximum(log(p), lowest_log);
  const Tensor losses =
      record_op(op, t * log_odds_against - log_no, {probabilities, wanted},
                [=](const Tensor& dy, InputGradients& inputs) {
                  if (inputs.needs(0)) {
                    inputs.add(0, dy * (p - t) / maximum(p * (1 - p), least_variance));
                  }
                  if (inputs.needs(1)) {
                    inputs.add(1, dy * log_odds_against);
                  }
                });
  return reduce_losses(losses, reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        Reduction reduction, const Tensor& positive_weight) {
  constexpr const char* op = "binary_cross_entropy_with_logits";
  const Tensor t = checked_target(op, logits, target);
  check_probabilities(op, "target", t);
  const Tensor weight = positive_weight.defined() ? positive_weight.expand(t.shape()) : Tensor();
  const Tensor positive = weight.defined() ? t.detach() * weight.detach() : t;
  const Tensor negative = 1 - t.detach();
  const auto formula = [=](Function function) {
    return evaluate(op, function, logits.dtype(), logits, positive, negative);
  };
  const Tensor losses = record_op(
      op, formula(Function::logistic_loss), {logits, t, weight},
      [=](const Tensor& dy, InputGradients& inputs) {
        if (inputs.needs(0)) {
          inputs.add(0, dy * formula(Function::logistic_loss_slope));
        }
        // softplus(-x) - softplus(x) is -x.
        if (inputs.needs(1)) {
          inputs.add(1, weight.defined() ? dy * ((weight - 1) * softplus(-logits) - logits)
                                         : product_of(dy, logits, -1));
        }
        if (inputs.needs(2)) {
          inputs.add(2, dy * evaluate(op, Arithmetic::weigh, dy.dtype(), t, softplus(-logits)));
        }
      });
  return reduce_losses(losses, reduction);
}

Tensor mse_loss(const Tensor& prediction, const Tensor& target, Reduction reduction) {
  return reduce_losses(square(prediction - checked_target("mse_loss", prediction, target)),
                       reduction);
}

Tensor l1_loss(const Tensor& prediction, const Tensor& target, Reduction reduction) {
  return reduce_losses(abs(prediction - checked_target("l1_loss", prediction, target)), reduction);
}

Tensor huber_loss(const Tensor& prediction, const Tensor& target, Reduction reduction,
                  double delta) {
  throw_unless(delta > 0, "huber_loss: delta must be positive, but it is ", delta);
  const Tensor error = prediction - checked_target("huber_loss", prediction, target);
  const Tensor values =
      evaluate("huber_loss", Function::huber, error.dtype(), error, Operand(delta).tensor());
  const Tensor losses = record_op("huber_loss", values, {error}, [error, delta](const Tensor& dy) {
    return dy * clamp(error, -delta, delta);
  });
  return reduce_losses(losses, reduction);
}

}  // namespace gradus
