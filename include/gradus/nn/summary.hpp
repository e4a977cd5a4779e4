#pragma once

#include <optional>

#include "gradus/nn/module.hpp"

namespace gradus::nn {

/// A table of the model's children, with each one's output shape and parameter count, and the
/// totals. It runs the model on one sample of zeros, and changes nothing. The sample has the
/// parameters' type unless another is given, such as i64 for an embedding.
std::string summary(Module& model, const Shape& sample_shape,
                    std::optional<DType> sample_dtype = {});

Index parameter_count(const Module& model);

/// The type of the model's parameters; f32 if it has none.
DType parameter_dtype(const Module& model);

}  // namespace gradus::nn
