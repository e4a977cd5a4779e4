#pragma once

#include <cstdint>

namespace gradus {

/// The type of every size, stride and position.
using Index = std::int64_t;

/// How many pieces of `piece` cover `total`.
constexpr Index pieces_in(Index total, Index piece) {
  return (total + piece - 1) / piece;
}

}  // namespace gradus
