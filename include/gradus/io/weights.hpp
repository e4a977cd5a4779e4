#pragma once

#include "gradus/io/safetensors.hpp"
#include "gradus/nn/module.hpp"

namespace gradus {

/// Writes the model's state dict, which PyTorch's `load_state_dict` accepts as it is.
void save(const std::string& path, const nn::Module& model, const Metadata& metadata = {});

struct LoadOptions {
  /// Parts to leave as they are, whatever the file holds for them: {"5"} or {"head", "2.bn1"}.
  /// A prefix ends at a dot, so "1" does not cover "10.weight".
  std::vector<std::string> skip = {};
};

/// Copies weights into the model, converted to its type. If they do not match, the error lists the
/// missing, unexpected and misshapen keys, and the model is unchanged. As in PyTorch, a tied
/// weight needs only one of its keys, and `num_batches_tracked` may be missing.
void load(const std::string& path, nn::Module& model, const LoadOptions& options = {});
void load(std::span<const std::byte> bytes, nn::Module& model, const LoadOptions& options = {});
/// From an array compiled into the program, as `xxd -i` writes it. It needs no alignment.
inline void load(std::span<const unsigned char> bytes, nn::Module& model,
                 const LoadOptions& options = {}) {
  load(std::as_bytes(bytes), model, options);
}

void load_state_dict(const TensorMap& weights, nn::Module& model, const LoadOptions& options = {});

}  // namespace gradus
