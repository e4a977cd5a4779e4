#pragma once

#include "gradus/formats/task.hpp"

// IDX, the format of MNIST and its relatives.
namespace gradus {

/// One file, gzipped or not. Bytes stay u8, other integers become i64, and floats keep their type.
Tensor read_idx(const std::string& path);

/// A folder with four files whose names hold "train" or "t10k" (or "test"), and "images" or
/// "labels". Labels are numbered from 0. With no test files, a fifth of the rest is held out.
Task read_idx_folder(const std::string& folder);

}  // namespace gradus
