#include "array/reduce.hpp"
#include "gradus/ops/activations.hpp"
#include "gradus/ops/arithmetic.hpp"

#include "gradus/ops/indexing.hpp"
#include "ops/evaluate.hpp"
#include "ops/positions.hpp"
#include "ops/reduce_losses.hpp"
#include "ops/weighted_means.hpp"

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

// Minus each sample's entry at its label, times `scale`; summed, unless `each` is wanted.
Tensor at_labels(const char* op, const Tensor& log_p, const Array& labels, bool each,
                 double scale) {
  const Index classes = log_p.size(class_axis(log_p));
  const Index count = labels.numel();
  const Dims order = order_with_last(class_axis(log_p), log_p.dim());
  const Array rows = log_p.array().in_order(order);
  const Array losses = Array::empty(each ? labels.shape() : Shape{}, rows.dtype());
  const auto place = [classes, labels](Index i) { return i * classes + labels.data<Index>()[i]; };
  with_float_type(rows.dtype(), [&]<class T>(T) {
    double total = 0;
    for (Index i = 0; i < count; ++i) {
      const T loss = -rows.data<T>()[place(i)];
      total += loss;
      if (each) {
        losses.data<T>()[i] = static_cast<T>(loss * scale);
      }
    }
    if (!each) {
      *losses.data<T>() = static_cast<T>(total * scale);
    }
  });
  return record_op(op, losses, {log_p, labels}, [=, shape = log_p.shape()](const Tensor& gradient) {
    const Array dy = gradient.array().contiguous();
    Array dx = Array::empty(shape, dy.dtype(), order);
    dx.fill(0);
    with_float_type(dy.dtype(), [&]<class T>(T) {
      for (Index i = 0; i < count; ++i) {
        dx.data<T>()[place(i)] = static_cast<T>(-scale * dy.data<T>()[each ? i : 0]);
      }
    });
    return dx;
  });
}

// -Σ mass log p, over the classes. One that both rule out costs nothing.
Tensor expected_loss(const char* op, const Tensor& log_p, const Tensor& mass) {
  const Index axis = class_axis(log_p);
  const Tensor losses = -evaluate(op, Arithmetic::weigh, log_p.dtype(), mass, log_p).sum(axis);
  return record_op(op, losses, {log_p, mass}, [=](const Tensor& dy, InputGradients& inputs) {
    const Tensor down = -dy.unsqueeze(axis);
    if (inputs.needs(0)) {
      inputs.add(0, (down * mass).expand(log_p.shape()));
    }
    if (inputs.needs(1)) {
      inputs.add(1, down * log_p);
    }
  });
}

// `mass` times each class's weight, if there are weights.
Tensor weighted(const Tensor& mass, const Tensor& log_p, const Tensor& weight) {
  if (!weight.defined()) {
    return mass;
  }
  return mass * weight.to(log_p.dtype())
                    .reshape(Shape::filled(log_p.dim(), 1).with(class_axis(log_p), -1));
}

// A label of no weight costs nothing, even if the model rules it out.
Tensor weigh_losses(const char* op, const Tensor& losses, const Tensor& weights) {
  const Tensor y = evaluate(op, Arithmetic::weigh, losses.dtype(), weights, losses);
  return record_op(op, y, {losses, weights}, [=](const Tensor& dy, InputGradients& inputs) {
    if (inputs.needs(0)) {
      inputs.add(0, dy * weights);
    }
    if (inputs.needs(1)) {
      inputs.add(1, dy * losses);
    }
  });
}

double even_share(const Tensor& log_p, const ClassLossOptions& options) {
  return options.label_smoothing / static_cast<double>(log_p.size(class_axis(log_p)));
}

Tensor loss_of_labels(const char* op, const Tensor& log_p, const Tensor& target,
                      const ClassLossOptions& options) {
  const Array labels = checked_positions(op, "label", target, log_p.size(class_axis(log_p)));
  const auto& [weight, smoothing, reduction] = options;
  if (!weight.defined() && smoothing == 0) {
    return at_labels(op, log_p, labels, reduction == Reduction::none,
                     reduction == Reduction::mean ? 1 / static_cast<double>(labels.numel()) : 1);
  }
  Tensor losses = at_labels(op, log_p, labels, true, 1 - smoothing);
  Tensor label_weights;
  if (weight.defined()) {
    label_weights = index_select(weight.to(log_p.dtype()), 0, labels.reshape({labels.numel()}))
                        .reshape(labels.shape());
    losses = weigh_losses(op, losses, label_weights);
  }
  if (smoothing > 0) {
    losses =
        losses + expected_loss(op, log_p,
                               weighted(Array::full({}, even_share(log_p, options), log_p.dtype()),
                                        log_p, weight));
  }
  if (weight.defined() && reduction == Reduction::mean) {
    return losses.sum() / WeightedMeans::divisor_for(label_weights.sum());
  }
  return reduce_losses(losses, reduction);
}

Tensor class_loss(const char* op, const Tensor& log_p, const Tensor& target,
                  const ClassLossOptions& options) {
  if (target.shape() != log_p.shape()) {
    return loss_of_labels(op, log_p, target, options);
  }
  const double smoothing = options.label_smoothing;
  const Tensor mass =
      smoothing == 0 ? target : target * (1 - smoothing) + even_share(log_p, options);
  return reduce_losses(expected_loss(op, log_p, weighted(mass, log_p, options.weight)),
                       options.reduction);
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
