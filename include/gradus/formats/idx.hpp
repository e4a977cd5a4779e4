#pragma once

#include <string>

#include "gradus/autograd/tensor.hpp"

namespace gradus {

/// A file in IDX, the format of MNIST and its relatives, gzipped or not. Bytes stay u8, other
/// integers become i64, and floats keep their type.
Tensor read_idx(const std::string& path);

}  // namespace gradus
