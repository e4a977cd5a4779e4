#pragma once

#include <map>
#include <string>

#include "gradus/autograd/tensor.hpp"

namespace gradus {

using TensorMap = std::map<std::string, Tensor>;

/// Throws unless `given` has exactly the keys of `expected`, with the same shapes and kinds of
/// number. The error begins with `context` and lists the missing, unexpected and misshapen keys.
void check_matching_tensors(std::string_view context, const TensorMap& expected,
                            const TensorMap& given);

/// Copies the values of `source` into the tensors of `target`: all of them, or after the error
/// above, none.
void copy_tensors(std::string_view context, const TensorMap& source, const TensorMap& target);

/// Copies that later edits do not reach.
TensorMap snapshot_tensors(const TensorMap& tensors);

/// The entries with `prefix` put before each key; and those that begin with it, without it.
TensorMap with_prefix(const std::string& prefix, const TensorMap& tensors);
TensorMap under_prefix(const std::string& prefix, const TensorMap& tensors);

}  // namespace gradus
