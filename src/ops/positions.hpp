#pragma once

#include "gradus/array/array.hpp"

namespace gradus {

// `positions` as row-major i64, once each is known to be a whole number in [0, limit).
// `noun` is what the error calls one: "label", "index".
Array checked_positions(const char* op, const char* noun, const Array& positions, Index limit);

}  // namespace gradus
