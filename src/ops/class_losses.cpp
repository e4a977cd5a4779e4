#include "array/launch.hpp"
#include "array/reduce.hpp"
#include "gradus/ops/activations.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/indexing.hpp"
#include "ops/pointwise.hpp"
#include "ops/positions.hpp"
#include "ops/reduce_losses.hpp"
#include "ops/weighted_means.hpp"

namespace gradus {
namespace {

Index class_axis(const Shape& scores) {
  return scores.size() == 1 ? 0 : 1;
}

Index class_axis(const Tensor& scores) {
  return class_axis(scores.shape());
}

// One number for each class, in the shape that broadcasts against the scores.
Tensor along_classes(const Tensor& values, const Shape& scores) {
  return values.reshape(Shape::filled(scores.size(), 1).with(class_axis(scores), values.numel()));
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
struct AtLabels {
  static constexpr Keep keeps = Keep::second_input;

  Array forward(const Array& log_p, const Array& target) const {
    const Index classes = log_p.shape()[class_axis(log_p.shape())];
    const Array labels = checked_positions(name, "label", target, classes);
    const Array rows = log_p.in_order(classes_last(log_p.shape()));
    Array losses = Array::empty(each ? labels.shape() : Shape{}, rows.dtype());
    with_float_type(rows.dtype(), [&]<class T>(T) {
      launch({&losses}, {&rows, &labels},
             [*this, classes, count = labels.numel()](Resources /*resources*/, T* losses,
                                                      const T* rows, const Index* labels) {
               double total = 0;
               for (Index i = 0; i < count; ++i) {
                 const T loss = -rows[i * classes + labels[i]];
                 total += loss;
                 if (each) {
                   losses[i] = static_cast<T>(loss * scale);
                 }
               }
               if (!each) {
                 *losses = static_cast<T>(total * scale);
               }
             });
    });
    return losses;
  }

  Tensor derivative(Backward& pass) const {
    const Shape& shape = pass.input_shape(0);
    const Index axis = class_axis(shape);
    const Tensor is_label =
        pass.input(1).unsqueeze(axis) == along_classes(arange(shape[axis]), shape);
    return where(is_label, -scale * (each ? pass.dy().unsqueeze(axis) : pass.dy()), 0);
  }

  Tensor fused_derivative(Backward& pass) const {
    const Shape& shape = pass.input_shape(0);
    const Index classes = shape[class_axis(shape)];
    const Array labels = pass.input(1).array().contiguous().to(DType::i64);
    const Array dy = pass.dy().array().contiguous();
    Array dx = Array::empty(shape, dy.dtype(), classes_last(shape));
    dx.fill(0);
    with_float_type(dy.dtype(), [&]<class T>(T) {
      const auto* label = labels.data<Index>();
      const T* from = dy.data<T>();
      T* to = dx.data<T>();
      for (Index i = 0, count = labels.numel(); i < count; ++i) {
        to[i * classes + label[i]] = static_cast<T>(-scale * from[each ? i : 0]);
      }
    });
    return dx;
  }

  static Dims classes_last(const Shape& shape) {
    return order_with_last(class_axis(shape), shape.size());
  }

  const char* name;
  bool each;
  double scale;
};

// -Σ mass log p, over the classes. One that both rule out costs nothing.
Tensor expected_loss(const Tensor& log_p, const Tensor& mass) {
  return -ops::weigh(mass, log_p).sum(class_axis(log_p));
}

// `mass` times each class's weight, if there are weights.
Tensor weighted(const Tensor& mass, const Tensor& log_p, const Tensor& weight) {
  return weight.defined() ? mass * along_classes(weight.to(log_p.dtype()), log_p.shape()) : mass;
}

double even_share(const Tensor& log_p, const ClassLossOptions& options) {
  return options.label_smoothing / static_cast<double>(log_p.size(class_axis(log_p)));
}

Tensor loss_of_labels(const char* op, const Tensor& log_p, const Tensor& labels,
                      const ClassLossOptions& options) {
  const auto& [weight, smoothing, reduction] = options;
  if (!weight.defined() && smoothing == 0) {
    const double scale = reduction == Reduction::mean ? 1 / static_cast<double>(labels.numel()) : 1;
    return apply_op(AtLabels{op, reduction == Reduction::none, scale}, {log_p, labels});
  }
  Tensor losses = apply_op(AtLabels{op, true, 1 - smoothing}, {log_p, labels});
  Tensor label_weights;
  if (weight.defined()) {
    const Tensor positions = labels.detach().to(DType::i64).reshape({labels.numel()});
    label_weights = index_select(weight.to(log_p.dtype()), 0, positions).reshape(labels.shape());
    losses = ops::weigh(label_weights, losses);  // no weight, no cost, even if it is ruled out
  }
  if (smoothing > 0) {
    const Tensor share = full({}, even_share(log_p, options), log_p.dtype());
    losses = losses + expected_loss(log_p, weighted(share, log_p, weight));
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
  return reduce_losses(expected_loss(log_p, weighted(mass, log_p, options.weight)),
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
