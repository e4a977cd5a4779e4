#include "train/averaged_model.hpp"

#include "gradus/nn/summary.hpp"
#include "gradus/train/batches.hpp"
#include "ops/batch_statistics.hpp"
#include "train/scoped_seed.hpp"
#include "train/shared_work.hpp"

namespace gradus {
namespace {

constexpr Index measured_rows = 4096;

// On the same rows each time, and in each replica.
void measure_statistics(nn::Module& model, const Dataset& train, const FitOptions& options) {
  const NoGrad no_grad;
  const ScopedSeed for_dropout(0);
  const Index size = std::max<Index>(pieces_in(options.batch_size, options.micro_batches), 2);
  const Batches batches(train, {.size = size, .seed = 0, .dtype = nn::parameter_dtype(model)});
  Index rows = 0;
  for (Index i = 0; rows < std::min(measured_rows, train.size() - 1); ++i) {
    const MultiBatch batch = batches.multi_batch(i);
    rows += batch.size();
    const ops::StatisticsMomentum mean(static_cast<double>(batch.size()) /
                                       static_cast<double>(rows));
    outputs_of(model, batch, options.loss);
  }
}

}  // namespace

AveragedModel::AveragedModel(nn::Module& model, optim::Optimizer& optimizer, const Dataset& train,
                             const FitOptions& options)
    : optimizer_(optimizer) {
  if (!optimizer.eval()) {
    return;
  }
  buffers_ = model.state_dict();
  for (const auto& [name, parameter] : model.named_parameters()) {
    buffers_.erase(name);
  }
  trained_buffers_ = snapshot_tensors(buffers_);
  if (!buffers_.empty()) {
    measure_statistics(model, train, options);
  }
}

AveragedModel::~AveragedModel() {
  if (!is_kept_) {
    copy_tensors("fit", trained_buffers_, buffers_);
    optimizer_.train();
  }
}

}  // namespace gradus
