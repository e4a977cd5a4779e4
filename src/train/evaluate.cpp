#include "gradus/train/evaluate.hpp"

#include "gradus/nn/summary.hpp"
#include "gradus/ops/join.hpp"
#include "gradus/ops/losses.hpp"
#include "gradus/train/batches.hpp"
#include "train/accuracy.hpp"
#include "train/loss_in_parts.hpp"
#include "train/shared_work.hpp"

namespace gradus {
namespace {

// Calls `visit(output, targets)` for each batch, in order.
template <class Visit>
void for_each_output(nn::Module& model, const Dataset& data, const Visit& visit) {
  throw_unless(data.size() > 0, "there are no samples to evaluate on");
  const NoGrad no_grad;
  const nn::EvalMode eval(model);
  for (const auto& [inputs, targets] :
       Batches(data, {.shuffle = false, .dtype = nn::parameter_dtype(model)})) {
    visit(model(inputs), targets);
  }
}

}  // namespace

Tensor default_loss(const Tensor& output, const Tensor& target) {
  if (!is_floating(target.dtype())) {
    return cross_entropy(output, target);
  }
  const bool one_value = target.dim() == 1 && output.dim() == 2;
  return mse_loss(output, one_value ? target.unsqueeze(1) : target);
}

Score evaluate_part(nn::Module& model, const Dataset& part, const Dataset& whole,
                    const LossFunction& loss) {
  LossInParts whole_loss(loss, whole.size(), [&] { return whole.targets(); });
  std::optional<LabelReading> reading;
  double loss_sum = 0;
  double right = 0;
  for_each_output(model, part, [&](const Tensor& output, const Tensor& targets) {
    loss_sum += whole_loss.of_part(output, targets).item() * static_cast<double>(targets.size(0));
    if (part.has_labels()) {
      if (!reading) {
        reading.emplace(output, targets, loss);
      }
      right += reading->count_right(output, targets);
    }
  });
  const auto samples = static_cast<double>(part.size());
  return {.loss = loss_sum / samples, .accuracy = reading ? right / samples : Score().accuracy};
}

Score evaluate(nn::Module& model, const Dataset& data, const LossFunction& loss) {
  return evaluate_part(model, data, data, loss);
}

Tensor predict(nn::Module& model, const Dataset& data) {
  std::vector<Tensor> outputs;
  for_each_output(model, data, [&](const Tensor& output, const Tensor& /*targets*/) {
    outputs.push_back(output);
  });
  return cat(outputs);
}

}  // namespace gradus
