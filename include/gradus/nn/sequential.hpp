#pragma once

#include "gradus/nn/module.hpp"

namespace gradus::nn {

/// Runs its layers in order. They are its children "0", "1", ..., as in PyTorch.
class Sequential : public Module {
 public:
  Sequential() = default;

  /// From layers and containers. One `Sequential` alone is copied; `add` it to nest it.
  template <std::derived_from<Module>... Layers>
  Sequential(Layers... layers) {
    (add(std::move(layers)), ...);
  }

  /// Appends a layer, or a whole container as one child.
  template <std::derived_from<Module> Layer>
  Layer& add(Layer layer) {
    return add_child(to_text(size()), std::move(layer));
  }

  /// Puts a layer in the place of another, such as a new head. Make the optimizer afterwards.
  template <std::derived_from<Module> Layer>
  void replace(Index position, Layer layer) {
    register_child({children()[checked(position)].name, std::make_shared<Layer>(std::move(layer))},
                   true);
  }

  /// The layers from `first` up to `stop`, shared with this container, and numbered from 0.
  Sequential slice(Index first, Index stop) const;

  Index size() const { return std::ssize(children()); }

  /// A child; negative positions count from the end.
  Module& operator[](Index position) const;

  /// A child as its own type: `model.at<nn::Linear>(0).weight`.
  template <class Layer>
  Layer& at(Index position) const {
    Module& child = (*this)[position];
    throw_unless(dynamic_cast<Layer*>(&child) != nullptr, "at: layer ", position,
                 " is of another type, ", child.describe());
    return static_cast<Layer&>(child);
  }

  Tensor forward(const Tensor& x) override;
  std::string describe() const override { return "Sequential"; }

 private:
  Index checked(Index position) const;
};

}  // namespace gradus::nn
