#pragma once

#include "gradus/runtime/index.hpp"

namespace gradus {

/// A size for each axis of an image: `3` for both, or `{3, 5}`. A sequence takes one number.
struct Sides {
  Sides(Index both = 0) : height(both), width(both) {}
  Sides(Index height, Index width) : height(height), width(width) {}

  Index height, width;
};

}  // namespace gradus
