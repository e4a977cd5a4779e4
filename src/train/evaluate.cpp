#include "gradus/train/evaluate.hpp"

#include "gradus/nn/summary.hpp"
#include "gradus/train/batches.hpp"
#include "train/accuracy.hpp"
#include "train/loss_of_set.hpp"
#include "train/metrics.hpp"
#include "train/shared_work.hpp"

namespace gradus {
namespace {

// In order, and with the same random numbers for a source each time. No epoch of training has them.
Batches scoring_batches(const nn::Module& model, const Dataset& data, Index size) {
  throw_unless(data.size() > 0, "there are no samples to evaluate on");
  return Batches(
      data, {.size = size, .shuffle = false, .epoch = -1, .dtype = nn::parameter_dtype(model)});
}

TensorList predict_with(nn::Module& model, const Dataset& data,
                        const std::function<TensorList(const TensorList& inputs)>& forward) {
  const NoGrad no_grad;
  const nn::EvalMode eval(model);
  const Batches batches = scoring_batches(model, data, BatchOptions().size);
  std::vector<TensorList> outputs;
  outputs.reserve(batches.size());
  for (Index i = 0; i < batches.size(); ++i) {
    outputs.push_back(forward(batches.multi_batch(i).inputs));
  }
  return join_batches(outputs);
}

}  // namespace

Score evaluate_in_parts(nn::Module& model, const Dataset& data, const EvaluateOptions& options,
                        Replicas& replicas) {
  check_metrics(options.metrics, data);
  if (replicas.count() > 1) {
    replicas.copy_from_first(model.state_dict());  // each has batch-norm statistics of its own
  }
  const NoGrad no_grad;
  const nn::EvalMode eval(model);
  const Batches batches = scoring_batches(model, data, options.batch_size);
  LossOfSet loss(options.loss);
  AccuracyTally accuracy(options.loss);
  MetricTally metrics(options.metrics);

  // A metric may need all outputs in one place, so with any, the first replica takes every batch.
  const Index takers = options.metrics.empty() ? replicas.count() : 1;
  for (Index i = replicas.rank(); replicas.rank() < takers && i < batches.size(); i += takers) {
    const MultiBatch batch = batches.multi_batch(i);
    const TensorList outputs = outputs_of(model, batch, options.loss);
    loss.add(outputs, batch.targets);
    accuracy.add(outputs, batch.targets);
    metrics.add(outputs, batch.targets);
  }

  Score score{.loss = loss.mean(replicas),
              .accuracy = replicas.sum(accuracy.right()) / static_cast<double>(data.size())};
  for (std::size_t i = 0; i < options.metrics.size(); ++i) {
    score.metrics[options.metrics[i].name] =
        replicas.sum(replicas.is_first() ? metrics.value(i) : 0);
  }
  return score;
}

Score evaluate(nn::Module& model, const Dataset& data, const EvaluateOptions& options) {
  Replicas alone;
  return evaluate_in_parts(model, data, options, alone);
}

Score evaluate(nn::Module& model, const Dataset& data, const Criterion& loss) {
  return evaluate(model, data, EvaluateOptions{.loss = loss});
}

Tensor predict(nn::Module& model, const Dataset& data) {
  const bool is_plain = data.input_count() == 1 && data.target_count() == 1;
  const TensorList outputs = predict_with(model, data, [&](const TensorList& inputs) {
    return is_plain ? TensorList(model(inputs[0])) : TensorList(model.forward_all(inputs));
  });
  throw_unless(outputs.size() == 1, "predict: the model must give one output, but it gives ",
               outputs.size(), "; call predict_all");
  return outputs[0];
}

std::vector<Tensor> predict_all(nn::Module& model, const Dataset& data) {
  return predict_with(model, data,
                      [&](const TensorList& inputs) { return model.forward_all(inputs); });
}

}  // namespace gradus
