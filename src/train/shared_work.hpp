#pragma once

#include "gradus/train/fit.hpp"

// The work that `fit` cuts into parts: to save memory, or to share it between replicas.
namespace gradus {

// Adds the gradient of the batch's mean loss to the parameters' own, and returns that loss.
double backward_in_parts(nn::Module& model, const std::vector<Tensor>& parameters,
                         const Batch& batch, const FitOptions& options, Replicas& replicas);

// The score of some rows. Weighted by their shares of the rows, such scores add up to the whole's.
Score evaluate_part(nn::Module& model, const Dataset& part, const Dataset& whole,
                    const LossFunction& loss);

Score evaluate_in_parts(nn::Module& model, const Dataset& data, const LossFunction& loss,
                        Replicas& replicas);

}  // namespace gradus
