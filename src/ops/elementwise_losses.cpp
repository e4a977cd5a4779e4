#include "autograd/observer.hpp"
#include "gradus/ops/activations.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/math.hpp"
#include "ops/pointwise.hpp"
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
  const bool has_values = flat.numel() > 0 && !is_captured(flat);
  if (has_values && !(flat.min().item() >= 0 && flat.max().item() <= 1)) {
    const auto position = ((flat >= 0) & (flat <= 1)).argmin().item<Index>();
    throw_error(op, ": each ", name, " must be from 0 to 1, but the one at position ", position,
                " is ", rounded_text(flat[position].item(), 7));
  }
}

// Of a probability p and a target t: -t log p - (1 - t) log(1 - p).
struct BinaryCrossEntropy {
  static constexpr const char* name = "binary_cross_entropy";
  static constexpr Keep keeps = Keep::inputs;
  static constexpr double lowest_log = -100;
  static constexpr double least_variance = 1e-12;

  static Tensor log_yes(const Tensor& p) { return maximum(log(p), lowest_log); }
  static Tensor log_no(const Tensor& p) { return maximum(log1p(-p), lowest_log); }

  Tensor forward(const Tensor& p, const Tensor& t) {
    const Tensor no = log_no(p);
    log_odds_against = no - log_yes(p);
    return t * log_odds_against - no;
  }

  static void derivative(Backward& pass) {
    add_gradients(pass, log_no(pass.input(0)) - log_yes(pass.input(0)));
  }

  void fused_derivative(Backward& pass) const { add_gradients(pass, log_odds_against); }

  static void add_gradients(Backward& pass, const Tensor& slope_in_t) {
    const Tensor& p = pass.input(0);
    if (pass.needs(0)) {
      pass.add(0, pass.dy() * (p - pass.input(1)) / maximum(p * (1 - p), least_variance));
    }
    if (pass.needs(1)) {
      pass.add(1, pass.dy() * slope_in_t);
    }
  }

  Tensor log_odds_against = {};  // noted by forward
};

// Of a logit x, a target t and a weight w, which may be undefined:
// w t softplus(-x) + (1 - t) softplus(x).
struct LogisticLoss {
  static constexpr const char* name = "binary_cross_entropy_with_logits";
  static constexpr Keep keeps = Keep::inputs;

  Array forward(const Array& x, const Array& t, const Array& w) {
    const Array one = Array::full({}, 1, x.dtype());
    positive = w.defined() ? map_elements(name, Arithmetic::multiply, x.dtype(), {&t, &w}) : t;
    negative = map_elements(name, Arithmetic::subtract, x.dtype(), {&one, &t});
    return map_elements(name, Function::logistic_loss, x.dtype(), {&x, &positive, &negative});
  }

  static void derivative(Backward& pass) {
    const Tensor& x = pass.input(0);
    const Tensor& t = pass.input(1);
    const Tensor& w = pass.input(2);
    pass.add(0, pass.dy() * ((1 - t) * sigmoid(x) - (w.defined() ? w * t : t) * sigmoid(-x)));
    add_for_target_and_weight(pass);
  }

  void fused_derivative(Backward& pass) const {
    const Array& x = pass.input(0).array();
    const Operands operands{&x, &positive, &negative};
    pass.add(0, pass.dy() *
                    Tensor(map_elements(name, Function::logistic_loss_slope, x.dtype(), operands)));
    add_for_target_and_weight(pass);
  }

  static void add_for_target_and_weight(Backward& pass) {
    const Tensor& dy = pass.dy();
    const Tensor& x = pass.input(0);
    const Tensor& w = pass.input(2);
    if (pass.needs(1)) {  // softplus(-x) - softplus(x) is -x
      pass.add(1, w.defined() ? dy * ((w - 1) * softplus(-x) - x) : ops::product_of(dy, x, -1));
    }
    if (pass.needs(2)) {
      pass.add(2, dy * ops::weigh(pass.input(1), softplus(-x)));
    }
  }

  Array positive = {}, negative = {};  // the weights of the two terms, noted by forward
};

}  // namespace

Tensor binary_cross_entropy(const Tensor& probabilities, const Tensor& target,
                            Reduction reduction) {
  constexpr const char* op = BinaryCrossEntropy::name;
  const Tensor t = checked_target(op, probabilities, target);
  check_probabilities(op, "prediction", probabilities);
  check_probabilities(op, "target", t);
  return reduce_losses(apply_op(BinaryCrossEntropy(), {probabilities, t}), reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        Reduction reduction, const Tensor& positive_weight) {
  constexpr const char* op = LogisticLoss::name;
  const Tensor t = checked_target(op, logits, target);
  check_probabilities(op, "target", t);
  const Tensor weight = positive_weight.defined() ? positive_weight.expand(t.shape()) : Tensor();
  return reduce_losses(apply_op(LogisticLoss(), {logits, t, weight}), reduction);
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
  const auto chain_rule = [=](auto& dy, auto& error) { return dy * clamp(error, -delta, delta); };
  const Tensor losses = ops::unary(error, {.name = "huber_loss",
                                           .function = Function::huber,
                                           .from_input = chain_rule,
                                           .setting = delta});
  return reduce_losses(losses, reduction);
}

}  // namespace gradus
