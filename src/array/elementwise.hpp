#pragma once

#include <string_view>
#include <variant>

#include "gradus/array/array.hpp"
#include "kernels/elementwise.hpp"

namespace gradus {

using kernels::Arithmetic;
using kernels::Function;
using Formula = std::variant<Arithmetic, Function>;

// The operands of a formula, of any strides and types. Unused ones are null.
using Operands = std::array<const Array*, 3>;

// An unset array for a formula's result: the operands' broadcast shape, laid out like them.
Array empty_result(std::string_view op, DType dtype, const Operands& operands);

// Writes the formula's values, computed in `dtype`, into `result`.
void apply_into(const Array& result, Formula formula, DType dtype, const Operands& operands);

// Both steps, for a result of the type that it is computed in.
Array apply(std::string_view op, Formula formula, DType dtype, const Operands& operands);

}  // namespace gradus
