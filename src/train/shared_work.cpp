#include "train/shared_work.hpp"

#include "gradus/ops/create.hpp"
#include "train/loss_in_parts.hpp"

namespace gradus {
namespace {

// Rows [first, end) are part `part` of `parts` nearly equal ones.
struct Part {
  Part(Index rows, Index part, Index parts)
      : first(rows * part / parts),
        end(rows * (part + 1) / parts),
        share(static_cast<double>(end - first) / static_cast<double>(rows)) {}

  Index first;
  Index end;
  double share;
};

// Gives each replica dropout masks of its own. Afterwards they all have the same random state
// again, so that one checkpoint holds it for all.
class OwnRandomNumbers {
 public:
  explicit OwnRandomNumbers(Index rank) {
    const RandomStream seeds = next_random_stream();
    common_ = random_state();
    random_state() = {.seed = seeds.bits(rank)};
  }
  ~OwnRandomNumbers() { random_state() = common_; }
  OwnRandomNumbers(const OwnRandomNumbers&) = delete;
  OwnRandomNumbers& operator=(const OwnRandomNumbers&) = delete;

 private:
  RandomState common_;
};

}  // namespace

double backward_in_parts(nn::Module& model, const std::vector<Tensor>& parameters,
                         const Batch& batch, const FitOptions& options, Replicas& replicas) {
  std::optional<OwnRandomNumbers> own_numbers;
  if (replicas.count() > 1) {
    own_numbers.emplace(replicas.rank());
  }
  const Index size = batch.inputs.size(0);
  const Index most_parts = std::max<Index>(size / 2, 1);  // batch-norm needs two rows
  const Index parts =
      std::min(std::min(options.micro_batches, most_parts) * replicas.count(), most_parts);
  LossInParts batch_loss(options.loss, size, [&] { return batch.targets; });
  double mean = 0;
  for (Index i = replicas.rank(); i < parts; i += replicas.count()) {
    const Part part(size, i, parts);
    const Tensor loss = batch_loss.of_part(model(batch.inputs.slice(0, part.first, part.end)),
                                           batch.targets.slice(0, part.first, part.end));
    loss.backward(Array::full(loss.shape(), part.share, loss.dtype()));
    mean += part.share * loss.item();
  }
  replicas.add_up_gradients(parameters);
  return replicas.sum(mean);
}

Score evaluate_in_parts(nn::Module& model, const Dataset& data, const LossFunction& loss,
                        Replicas& replicas) {
  if (replicas.count() == 1) {
    return evaluate(model, data, loss);
  }
  replicas.copy_from_first(model.state_dict());  // each has batch-norm statistics of its own
  const Part part(data.size(), replicas.rank(), replicas.count());
  Score own{.loss = 0, .accuracy = 0};
  if (part.share > 0) {
    const Dataset rows = data.subset(arange(part.first, part.end).to_vector<Index>());
    own = evaluate_part(model, rows, data, loss);
  }
  return {replicas.sum(part.share * own.loss), replicas.sum(part.share * own.accuracy)};
}

}  // namespace gradus
