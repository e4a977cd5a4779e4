#pragma once

#include "gradus/train/fit.hpp"

namespace gradus {

// While it exists, a model has its optimizer's averaged weights, if there are any. Batch-norm's
// statistics belong to the trained weights, so they are measured anew. Afterwards every bit is as
// it was.
class AveragedModel {
 public:
  AveragedModel(nn::Module& model, optim::Optimizer& optimizer, const Dataset& train,
                const FitOptions& options);
  ~AveragedModel();
  AveragedModel(const AveragedModel&) = delete;
  AveragedModel& operator=(const AveragedModel&) = delete;

  // Leaves the model so. The optimizer's next step goes on from the trained weights.
  void keep() { is_kept_ = true; }

 private:
  optim::Optimizer& optimizer_;
  TensorMap buffers_;
  TensorMap trained_buffers_;
  bool is_kept_ = false;
};

}  // namespace gradus
