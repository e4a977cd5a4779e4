#pragma once

#include <string>

#include "gradus/autograd/tensor.hpp"

namespace gradus {

/// A NumPy array of numbers, in either byte order and either memory order, gzipped or not. Bytes
/// and bools become u8, other integers i64, and floats keep their type.
Tensor read_npy(const std::string& path);

}  // namespace gradus
