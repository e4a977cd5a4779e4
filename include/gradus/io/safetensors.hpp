#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>

#include "gradus/autograd/state_dict.hpp"

// Named tensors in the safetensors format, which PyTorch reads and writes too.
namespace gradus {

using Metadata = std::map<std::string, std::string>;

struct TensorFile {
  TensorMap tensors;
  Metadata metadata;
};

/// Writes the file whole or not at all. It adds a checksum to the metadata, and the format's
/// version: 1, unless `metadata` gives `gradus.format` as 2.
void save_tensors(const std::string& path, const TensorMap& tensors, const Metadata& metadata = {});

/// From a file or from memory. F16 and BF16 become f32, and the narrower integers become i64.
/// A checksum, if there is one, must match. What `save_tensors` added is left out of the metadata.
TensorFile read_tensor_file(const std::string& path);
TensorFile read_tensor_file(std::span<const std::byte> bytes);

inline TensorMap load_tensors(const std::string& path) {
  return read_tensor_file(path).tensors;
}
inline TensorMap load_tensors(std::span<const std::byte> bytes) {
  return read_tensor_file(bytes).tensors;
}

}  // namespace gradus
