#pragma once

#include <vector>

#include "gradus/autograd/tensor.hpp"

namespace gradus {

/// The tensors end to end along `axis`. Their other sizes must agree.
Tensor cat(const std::vector<Tensor>& tensors, Index axis = 0);

/// Tensors of one shape, side by side along a new axis.
Tensor stack(const std::vector<Tensor>& tensors, Index axis = 0);

/// Views of `size` positions each along `axis`; the last may be shorter.
std::vector<Tensor> split(const Tensor& x, Index size, Index axis = 0);

/// A view of each position along `axis`, which is dropped: the reverse of `stack`.
std::vector<Tensor> unbind(const Tensor& x, Index axis = 0);

/// Surrounds `x` with `value`. As in PyTorch, `widths` holds pairs (before, after), from the last
/// axis backwards, and a negative width cuts.
Tensor pad(const Tensor& x, const std::vector<Index>& widths, double value = 0);

}  // namespace gradus
