#include "gradus/nn/sequential.hpp"

#include "gradus/autograd/capture.hpp"
#include "nn/next_layers.hpp"

namespace gradus::nn {

Index Sequential::checked(Index position) const {
  throw_unless(position >= -size() && position < size(), "there is no layer ", position,
               " among the ", size(), " of this Sequential");
  return position < 0 ? position + size() : position;
}

Module& Sequential::operator[](Index position) const {
  return *children()[checked(position)].module;
}

Sequential Sequential::slice(Index first, Index stop) const {
  const auto bound = [&](Index position) {
    return position == size() ? position : checked(position);
  };
  Sequential part;
  for (Index i = bound(first); i < bound(stop); ++i) {
    part.register_child({to_text(part.size()), children()[i].module});
  }
  return part;
}

Tensor Sequential::forward(const Tensor& x) {
  Tensor y = x;
  for (NextLayers next(children()); !next.empty();) {
    Module& layer = next.take();
    const bool may_fuse = !layer.hook() && !is_capturing();
    const Tensor fused = may_fuse ? layer.fuse(y, next) : Tensor();
    y = fused.defined() ? fused : layer(y);
  }
  return y;
}

}  // namespace gradus::nn
