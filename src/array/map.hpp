#pragma once

#include <string_view>
#include <variant>

#include "gradus/array/array.hpp"
#include "kernels/functions.hpp"

// Maps a function over the elements of arrays, of any strides and types, that broadcast together.
namespace gradus {

using kernels::Arithmetic;
using kernels::Function;
using Mapping = std::variant<Arithmetic, Function>;

// Unused ones are null.
using Operands = std::array<const Array*, 3>;

// An unset array for the result: of the operands' broadcast shape, and laid out like them.
Array empty_result(std::string_view op, DType dtype, const Operands& operands);

// Writes the values, computed in `dtype`, into `result`.
void map_into(const Array& result, Mapping mapping, DType dtype, const Operands& operands);

// Both steps, for a result of the type that it is computed in.
Array map_elements(std::string_view op, Mapping mapping, DType dtype, const Operands& operands);

}  // namespace gradus
