#pragma once

#include <string>

#include "gradus/array/array.hpp"
#include "gradus/runtime/text.hpp"

// The arrays that an optimizer keeps beside a parameter x.
namespace gradus::optim {

// Whether one flat loop can run over both.
inline bool is_laid_out_like(const Array& array, const Array& x) {
  return array.dtype() == x.dtype() && array.has_layout_of(x);
}

inline Array laid_out_like(const Array& array, const Array& x) {
  return is_laid_out_like(array, x) ? array : array.to(x.dtype()).laid_out_like(x);
}

// Its name in a state dict.
inline std::string slot_key(std::size_t parameter, const char* slot) {
  return concat_text(parameter, ".", slot);
}

}  // namespace gradus::optim
