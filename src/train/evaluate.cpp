#include "gradus/train/evaluate.hpp"

#include "gradus/nn/summary.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/join.hpp"
#include "gradus/ops/losses.hpp"
#include "gradus/train/batches.hpp"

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

// One output a sample is the logit of class 1; several are a score for each class.
Tensor predicted_labels(const Tensor& output, const Tensor& labels) {
  return output.numel() == labels.numel() ? (output > 0).reshape(labels.shape()) : output.argmax(1);
}

}  // namespace

Tensor default_loss(const Tensor& output, const Tensor& target) {
  if (!is_floating(target.dtype())) {
    return cross_entropy(output, target);
  }
  const bool one_value = target.dim() == 1 && output.dim() == 2;
  return mse_loss(output, one_value ? target.unsqueeze(1) : target);
}

Score evaluate(nn::Module& model, const Dataset& data, const LossFunction& loss) {
  double loss_sum = 0;
  double correct = 0;
  for_each_output(model, data, [&](const Tensor& output, const Tensor& targets) {
    const auto samples = static_cast<double>(targets.size(0));
    loss_sum += loss(output, targets).item() * samples;
    if (data.has_labels()) {
      correct += (predicted_labels(output, targets) == targets).to(DType::f64).sum().item() *
                 samples / static_cast<double>(targets.numel());
    }
  });
  const auto samples = static_cast<double>(data.size());
  return {.loss = loss_sum / samples,
          .accuracy = data.has_labels() ? correct / samples : Score().accuracy};
}

Tensor predict(nn::Module& model, const Dataset& data) {
  std::vector<Tensor> outputs;
  for_each_output(model, data, [&](const Tensor& output, const Tensor& /*targets*/) {
    outputs.push_back(output);
  });
  return cat(outputs);
}

}  // namespace gradus
