#pragma once

#include "gradus/ops/sides.hpp"
#include "gradus/runtime/text.hpp"

namespace gradus {

// "3", or "3x5".
inline std::string to_text(const Sides& sides) {
  return sides.height == sides.width ? to_text(sides.width)
                                     : concat_text(sides.height, "x", sides.width);
}

}  // namespace gradus
