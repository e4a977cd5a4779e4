#include "array/reduce.hpp"
#include "gradus/ops/activations.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/indexing.hpp"
#include "ops/evaluate.hpp"
#include "ops/positions.hpp"
#include "ops/reduction.hpp"

namespace gradus {
namespace {

Index class_axis(const Tensor& scores) {
  return scores.dim() == 1 ? 0 : 1;
}

void check_class_loss(const char* op, const Tensor& scores, const Tensor& target,
                      const ClassLossOptions& options) {
  check_floating(op, scores);
  throw_unless(scores.dim() > 0, op, ": the input must be [batch, classes], but it is one number");
  const Shape labels = scores.shape().without(class_axis(scores));
  throw_unless(
      target.shape() == labels || (target.shape() == scores.shape() && is_floating(target.dtype())),
      op, ": for an input of the shape ", scores.shape(), ", the target must be labels ", labels,
      " or probabilities of the same shape, but it is ", target.dtype(), " ", target.shape());
  throw_unless(options.label_smoothing >= 0 && options.label_smoothing <= 1, op,
               ": label_smoothing must be from 0 to 1, but it is ", options.label_smoothing);
  if (options.weight.defined()) {
    const Shape classes{scores.size(class_axis(scores))};
    throw_unless(options.weight.shape() == classes, op, ": the weight must be ", classes,
                 ", but its shape is ", options.weight.shape());
  }
}

// The usual case, as one op: minus the mean of each row's entry at its label.
Tensor mean_at_labels(const char* op, const Tensor& log_p, const Tensor& target) {
  const Index classes = log_p.size(class_axis(log_p));
  const Dims order = order_with_last(class_axis(log_p), log_p.dim());
  const Array labels = checked_positions(op, "label", target, classes);
  const Array rows = log_p.array().in_order(order);
  const Index count = labels.numel();
  double total = 0;
  with_float_type(rows.dtype(), [&]<class T>(T) {
    for (Index i = 0; i < count; ++i) {
      total -= rows.data<T>()[i * classes + labels.data<Index>()[i]];
    }
  });
  const Array loss = Array::full({}, total / static_cast<double>(count), rows.dtype());
  return record_op(op, loss, {log_p, target}, [=, shape = log_p.shape()](const Tensor& dy) {
    Array dx = Array::empty(shape, dy.dtype(), order);
    with_float_type(dy.dtype(), [&]<class T>(T) {
      const T share = -dy.item<T>() / static_cast<T>(count);
      std::fill_n(dx.data<T>(), count * classes, 0);
      for (Index i = 0; i < count; ++i) {
        dx.data<T>()[i * classes + labels.data<Index>()[i]] = share;
      }
    });
    return dx;
  });
}

// Every other case: labels become probabilities, and the loss is -Σ weight target log p.
Tensor weighted_loss(const char* op, const Tensor& log_p, const Tensor& target,
                     const ClassLossOptions& options) {
  const Dims classes_last = order_with_last(class_axis(log_p), log_p.dim());
  const Tensor scores = log_p.permute(classes_last);
  const Index classes = scores.size(-1);
  const bool labelled = target.shape() != log_p.shape();
  const Tensor wanted =
      labelled ? one_hot(checked_positions(op, "label", target, classes), classes, log_p.dtype())
               : target.permute(classes_last);
  const auto weighted = [&](const Tensor& x) {
    return options.weight.defined() ? x * options.weight.to(x.dtype()) : x;
  };
  const double smoothing = options.label_smoothing;
  const Tensor mass = weighted(smoothing == 0 ? wanted
                                              : wanted * (1 - smoothing) +
                                                    smoothing / static_cast<double>(classes));
  // A class that is ruled out, and that the target rules out too, costs nothing.
  const Tensor finite = where((mass == 0) & ~is_finite(scores), 0, scores);
  const Tensor losses = -(mass * finite).sum(-1);
  if (labelled && options.weight.defined() && options.reduction == Reduction::mean) {
    return losses.sum() / weighted(wanted).sum();
  }
  return reduce_losses(losses, options.reduction);
}

Tensor class_loss(const char* op, const Tensor& log_p, const Tensor& target,
                  const ClassLossOptions& options) {
  const bool plain = !options.weight.defined() && options.label_smoothing == 0 &&
                     options.reduction == Reduction::mean;
  return plain && target.shape() != log_p.shape() ? mean_at_labels(op, log_p, target)
                                                  : weighted_loss(op, log_p, target, options);
}

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& target, const ClassLossOptions& options) {
  check_class_loss("cross_entropy", logits, target, options);
  return class_loss("cross_entropy", log_softmax(logits, class_axis(logits)), target, options);
}

Tensor nll_loss(const Tensor& log_probabilities, const Tensor& target,
                const ClassLossOptions& options) {
  check_class_loss("nll_loss", log_probabilities, target, options);
  return class_loss("nll_loss", log_probabilities, target, options);
}

}  // namespace gradus
