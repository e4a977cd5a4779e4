#include "gradus/train/criterion.hpp"

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/losses.hpp"

namespace gradus {
namespace {

bool has_classes_along(Index axis, const Tensor& logits, const Tensor& labels) {
  return logits.dim() == 3 && logits.shape().without(axis) == labels.shape();
}

}  // namespace

void Criterion::keep(Forms&& forms) {
  forms_ = std::make_shared<const Forms>(std::move(forms));
}

Tensor Criterion::operator()(const TensorList& outputs, const TensorList& targets) const {
  if (takes_lists()) {
    return forms_->of_lists(outputs, targets);
  }
  throw_unless(outputs.size() == targets.size() && !outputs.empty(),
               "the loss pairs each output with a target, but their counts are ", outputs.size(),
               " and ", targets.size(), "; give one that takes two std::vector<Tensor>");
  Tensor sum = forms_->of_pair(outputs[0], targets[0]);
  for (std::size_t i = 1; i < outputs.size(); ++i) {
    sum = sum + forms_->of_pair(outputs[i], targets[i]);
  }
  return sum;
}

Tensor default_loss(const Tensor& output, const Tensor& target) {
  if (is_floating(target.dtype())) {
    const bool one_value = output.dim() == target.dim() + 1 && output.size(-1) == 1;
    return mse_loss(output, one_value ? target.unsqueeze(-1) : target);
  }
  if (!has_classes_along(2, output, target)) {
    return cross_entropy(output, target);
  }
  throw_unless(
      !has_classes_along(1, output, target), "default_loss: the output ", output.shape(),
      " could be [batch, time, classes] or [batch, classes, time]; as the loss, give "
      "sequence_loss for the first, or a function that calls cross_entropy for the second");
  return sequence_loss(output, target);
}

Tensor sequence_loss(const Tensor& logits, const Tensor& labels) {
  throw_unless(has_classes_along(2, logits, labels),
               "sequence_loss: the logits must be [batch, time, classes] and the labels [batch, "
               "time], but they are ",
               logits.shape(), " and ", labels.shape());
  return cross_entropy(logits.flatten(0, 1), labels.flatten());
}

}  // namespace gradus
