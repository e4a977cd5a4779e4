#include "train/accuracy.hpp"

#include <algorithm>
#include <limits>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/create.hpp"

namespace gradus {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

bool are_among(Index classes, const Tensor& labels) {
  const Tensor values = labels.to(DType::i64).contiguous();
  const std::span<const Index> all = values.span<Index>();
  return std::all_of(all.begin(), all.end(),
                     [=](Index label) { return label >= 0 && label < classes; });
}

bool has_scores_along(Index axis, const Tensor& output, const Tensor& labels) {
  return output.dim() > 1 && output.size(axis) > 1 &&
         output.select(axis, 0).squeeze().shape() == labels.squeeze().shape();
}

// Scores along `axis` that favour each label. They also pass for probabilities.
Tensor right_scores(Index axis, const Tensor& output, const Tensor& labels) {
  const Tensor classes =
      arange(output.size(axis)).reshape(Shape::filled(output.dim(), 1).with(axis, -1));
  const Tensor is_label = classes == labels.reshape(output.shape().with(axis, 1));
  return where(is_label, 0.9, 0.1).to(output.dtype()).contiguous();
}

// For the label 0, only a loss of logits goes on falling below an output of 0. One of
// probabilities rises there, or stays, or refuses.
bool takes_logits(const Tensor& output, const Tensor& labels, const LossFunction& loss) try {
  const auto loss_at = [&](double value) {
    return loss(full(output.shape(), value, output.dtype()), zeros_like(labels)).item();
  };
  return loss_at(-1) < loss_at(0);
} catch (const Error&) {
  return false;
}

}  // namespace

LabelReading::LabelReading(const Tensor& output, const Tensor& labels, const LossFunction& loss) {
  if (output.squeeze().shape() == labels.squeeze().shape()) {
    if (are_among(2, labels)) {
      kind_ = takes_logits(output, labels, loss) ? Kind::logit : Kind::probability;
    }
    return;
  }
  const Index last = output.dim() - 1;
  bool second_fits = has_scores_along(1, output, labels);
  bool last_fits = last > 1 && has_scores_along(last, output, labels);
  if (second_fits && last_fits) {  // [batch, classes, time], or [batch, time, classes]?
    const double if_second = loss(right_scores(1, output, labels), labels).item();
    const double if_last = loss(right_scores(last, output, labels), labels).item();
    second_fits = if_second < if_last;
    last_fits = if_last < if_second;
  }
  kind_ = second_fits || last_fits ? Kind::class_scores : Kind::none;
  class_axis_ = last_fits ? last : 1;
}

double LabelReading::count_right(const Tensor& output, const Tensor& labels) const {
  const bool has_scores = kind_ == Kind::class_scores;
  if (kind_ == Kind::none || !are_among(has_scores ? output.size(class_axis_) : 2, labels)) {
    return unknown;
  }
  const Tensor named =
      has_scores ? output.argmax(class_axis_) : output > (kind_ == Kind::logit ? 0 : 0.5);
  const double right = (named.reshape(labels.shape()) == labels).sum().item();
  return right * static_cast<double>(labels.size(0)) / static_cast<double>(labels.numel());
}

void AccuracyTally::add(const TensorList& outputs, const TensorList& targets) {
  if (is_floating(targets[0].dtype()) || (targets.size() > 1 && targets.size() != outputs.size())) {
    right_ = unknown;
    return;
  }
  if (!reading_) {
    reading_.emplace(outputs[0], targets[0], [&](const Tensor& output, const Tensor& labels) {
      TensorList made_up_outputs = outputs;
      TensorList made_up_targets = targets;
      made_up_outputs[0] = output;
      made_up_targets[0] = labels;
      return loss_(made_up_outputs, made_up_targets);
    });
  }
  right_ += reading_->count_right(outputs[0], targets[0]);
}

}  // namespace gradus
