#pragma once

#include "gradus/train/fit.hpp"

// The work that `fit` cuts into parts: to save memory, or to share it between replicas.
namespace gradus {

// Runs the model: through `forward` where one tensor goes in and one must come out, since that
// takes no memory, and otherwise through `forward_all`.
TensorList outputs_of(nn::Module& model, const MultiBatch& batch, const Criterion& loss);

// Adds the gradient of the batch's mean loss to the parameters' own, and returns that loss.
double backward_in_parts(nn::Module& model, const std::vector<Tensor>& parameters,
                         const MultiBatch& batch, const FitOptions& options, Replicas& replicas);

// `evaluate`, with the batches dealt out to the replicas.
Score evaluate_in_parts(nn::Module& model, const Dataset& data, const EvaluateOptions& options,
                        Replicas& replicas);

}  // namespace gradus
