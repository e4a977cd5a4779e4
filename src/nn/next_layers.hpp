#pragma once

#include <span>
#include <typeinfo>

#include "gradus/nn/module.hpp"

namespace gradus::nn {

// The layers of a Sequential that are still to run.
class NextLayers {
 public:
  explicit NextLayers(std::span<const Module::Child> layers) : layers_(layers) {}

  bool empty() const { return layers_.empty(); }

  Module& take() {
    Module& layer = *layers_.front().module;
    layers_ = layers_.subspan(1);
    return layer;
  }

  // The next layer, if it is a `Layer` whose own output no hook is waiting for.
  template <class Layer>
  Layer* take_if() {
    if (empty()) {
      return nullptr;
    }
    const Module& next = *layers_.front().module;
    return typeid(next) == typeid(Layer) && !next.hook() ? static_cast<Layer*>(&take()) : nullptr;
  }

 private:
  std::span<const Module::Child> layers_;
};

}  // namespace gradus::nn
