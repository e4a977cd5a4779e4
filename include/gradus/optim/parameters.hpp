#pragma once

#include <vector>

#include "gradus/autograd/tensor.hpp"

// What is done to all parameters at once, around an optimizer's step. A tensor that is listed
// twice counts once.
namespace gradus::optim {

/// Scales the gradients down together, so that their joint l2 norm is at most `max_norm`.
/// Returns that norm from before. If it is not finite, the gradients are left as they are.
double clip_grad_norm(const std::vector<Tensor>& parameters, double max_norm);

/// Holds each element of each gradient within [-limit, limit].
void clip_grad_value(const std::vector<Tensor>& parameters, double limit);

/// Holds each element of each parameter within [low, high]. Call it after a step.
void project_onto_box(const std::vector<Tensor>& parameters, double low, double high);

/// The parameters, or their gradients (zeros for none), end to end as one new vector.
Tensor parameters_to_vector(const std::vector<Tensor>& parameters);
Tensor gradients_to_vector(const std::vector<Tensor>& parameters);

/// Writes such a vector back into the parameters.
void vector_to_parameters(const Tensor& vector, const std::vector<Tensor>& parameters);

}  // namespace gradus::optim
