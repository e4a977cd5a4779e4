#pragma once

#include "gradus/autograd/capture.hpp"

namespace gradus::nn {

// Turns each product with constant weights into a `Filter`, and folds into it a batch-norm and a
// ReLU that come straight after. The graph computes the same, to rounding.
void fold_into_filters(CapturedGraph& graph);

}  // namespace gradus::nn
