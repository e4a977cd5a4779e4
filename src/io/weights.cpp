#include "gradus/io/weights.hpp"

namespace gradus {
namespace {

std::size_t erase_part(TensorMap& tensors, const std::string& prefix) {
  const std::string part = prefix.ends_with('.') ? prefix : prefix + ".";
  return std::erase_if(tensors,
                       [&](const auto& entry) { return (entry.first + ".").starts_with(part); });
}

// A weight that the model has under several keys need be there under only one, which is how
// safetensors' `save_model` writes it.
void add_tied_keys(TensorMap& weights, const TensorMap& targets) {
  std::map<const Array*, Tensor> given;
  for (const auto& [key, target] : targets) {
    if (const auto found = weights.find(key); found != weights.end()) {
      given.emplace(&target.array(), found->second);
    }
  }
  for (const auto& [key, target] : targets) {
    if (const auto found = given.find(&target.array()); found != given.end()) {
      weights.emplace(key, found->second);
    }
  }
}

void load_from(const std::string& origin, TensorMap weights, nn::Module& model,
               const LoadOptions& options) {
  TensorMap targets = model.state_dict();
  add_tied_keys(weights, targets);
  for (const std::string& prefix : options.skip) {
    throw_unless(erase_part(weights, prefix) + erase_part(targets, prefix) > 0,
                 "load: there is no part '", prefix, "' to skip, in the model or in ", origin);
  }
  // No result depends on batch-norm's count, and many published files leave it out.
  std::erase_if(targets, [&](const auto& entry) {
    return ("." + entry.first).ends_with(".num_batches_tracked") && !weights.contains(entry.first);
  });
  copy_tensors("load: " + origin + " do not match the model", weights, targets);
}

}  // namespace

void save(const std::string& path, const nn::Module& model, const Metadata& metadata) {
  save_tensors(path, model.state_dict(), metadata);
}

void load(const std::string& path, nn::Module& model, const LoadOptions& options) {
  load_from("the weights in '" + path + "'", load_tensors(path), model, options);
}

void load(std::span<const std::byte> bytes, nn::Module& model, const LoadOptions& options) {
  load_state_dict(load_tensors(bytes), model, options);
}

void load_state_dict(const TensorMap& weights, nn::Module& model, const LoadOptions& options) {
  load_from("the weights", weights, model, options);
}

}  // namespace gradus
