#include "gradus/io/weights.hpp"

namespace gradus {
namespace {

std::size_t erase_part(TensorMap& tensors, const std::string& prefix) {
  const std::string part = prefix.ends_with('.') ? prefix : prefix + ".";
  return std::erase_if(tensors,
                       [&](const auto& entry) { return (entry.first + ".").starts_with(part); });
}

void load_from(const std::string& origin, TensorMap weights, nn::Module& model,
               const LoadOptions& options) {
  TensorMap targets = model.state_dict();
  for (const std::string& prefix : options.skip) {
    throw_unless(erase_part(weights, prefix) + erase_part(targets, prefix) > 0,
                 "load: there is no part '", prefix, "' to skip, in the model or in ", origin);
  }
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
