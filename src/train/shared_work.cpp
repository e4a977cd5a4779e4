#include "train/shared_work.hpp"

#include "gradus/ops/create.hpp"
#include "train/loss_in_parts.hpp"
#include "train/scoped_seed.hpp"

namespace gradus {

TensorList outputs_of(nn::Module& model, const MultiBatch& batch, const Criterion& loss) {
  if (batch.inputs.size() == 1 && batch.targets.size() == 1 && !loss.takes_lists()) {
    return model(batch.inputs[0]);
  }
  TensorList outputs = model.forward_all(batch.inputs);
  throw_unless(!outputs.empty(), "the model's forward_all gave no outputs");
  return outputs;
}

double backward_in_parts(nn::Module& model, const std::vector<Tensor>& parameters,
                         const MultiBatch& batch, const FitOptions& options, Replicas& replicas) {
  // Each replica has dropout masks of its own. Afterwards they all have the same random state
  // again, so that one checkpoint holds it for all.
  std::optional<ScopedSeed> own_numbers;
  if (replicas.count() > 1) {
    own_numbers.emplace(next_random_stream().bits(replicas.rank()));
  }
  const Index size = batch.size();
  const Index most_parts = std::max<Index>(size / 2, 1);  // batch-norm needs two rows
  const Index parts =
      std::min(std::min(options.micro_batches, most_parts) * replicas.count(), most_parts);
  LossInParts batch_loss(options.loss, size, [&] { return batch.targets; });
  double mean = 0;
  const auto add_gradient_of = [&](const MultiBatch& part) {
    const double share = static_cast<double>(part.size()) / static_cast<double>(size);
    const Tensor loss = batch_loss.of_part(outputs_of(model, part, options.loss), part.targets);
    loss.backward(Array::full(loss.shape(), share, loss.dtype()));
    mean += share * loss.item();
  };
  for (Index i = replicas.rank(); i < parts; i += replicas.count()) {
    if (parts == 1) {
      add_gradient_of(batch);
    } else {
      const Index first = size * i / parts;
      const Index end = size * (i + 1) / parts;
      add_gradient_of(
          {slice_rows(batch.inputs, first, end), slice_rows(batch.targets, first, end)});
    }
  }
  if (replicas.rank() >= parts) {  // it has no rows, but a `HessianProduct` must see it take part
    zeros({}).requires_grad_().backward();
  }
  replicas.add_up_gradients(parameters);
  return replicas.sum(mean);
}

}  // namespace gradus
