#pragma once

#include <vector>

#include "gradus/autograd/tensor.hpp"

namespace gradus {

struct GradOptions {
  bool create_graph = false;  ///< gives the results a history, so that they too have derivatives
};

/// The gradient of a one-element `output` with respect to each of `inputs`, which need not be
/// leaves. It changes no `grad()`, and frees nothing, so it can be called again.
///
///     const Tensor slope = grad(y, {x}, {.create_graph = true})[0];
///     const Tensor curvature = grad(slope, {x})[0];
///
/// An input that the output does not depend on gets zeros. If it depends on none, that is an error.
std::vector<Tensor> grad(const Tensor& output, const std::vector<Tensor>& inputs,
                         const GradOptions& options = {});

}  // namespace gradus
