#include "array/elementwise.hpp"

#include <algorithm>

#include "array/walk.hpp"
#include "gradus/runtime/parallel.hpp"

namespace gradus {
namespace {

constexpr Index arithmetic_cost = 2;
constexpr Index function_cost = 6;

template <class T>
void run_formula(Formula formula, const kernels::Run<T>& values) {
  if (const auto* arithmetic = std::get_if<Arithmetic>(&formula)) {
    kernels::run(kernels::ApplyArithmetic<T>{*arithmetic, values});
  } else if constexpr (std::is_floating_point_v<T>) {
    kernels::run(kernels::ApplyFunction<T>{std::get<Function>(formula), values});
  }
}

Index cost_of(Formula formula) {
  return std::holds_alternative<Arithmetic>(formula) ? arithmetic_cost : function_cost;
}

// The common case: the same type and layout all round, so memory can be read as it lies.
template <class T>
void apply_in_memory_order(const Array& result, Formula formula, const Operands& operands) {
  constexpr Index bytes_per_task = 4 * block_elements * sizeof(float);
  parallel_chunks(
      result.numel(),
      std::holds_alternative<Function>(formula) ? block_elements : bytes_per_task / sizeof(T),
      cost_of(formula), [&](Index first, Index count) {
        const auto from = [&](const Array* array) {
          return array == nullptr ? nullptr : array->data<T>() + first;
        };
        run_formula<T>(formula, {count, from(&result), from(operands[0]), from(operands[1]),
                                 from(operands[2])});
      });
}

template <class T>
void apply_by_walking(const Array& result, Formula formula, DType dtype, const Operands& operands) {
  const Dims order = result.memory_order();
  const Walk output(result, order, dtype);
  std::array<Array, 3> sources;
  std::array<Walk, 3> inputs;
  for (std::size_t i = 0; i < operands.size() && operands[i] != nullptr; ++i) {
    // A large operand in another order is quicker to transpose first than to jump through.
    const bool crosswise = operands[i]->numel() == result.numel() &&
                           result.numel() > block_elements && operands[i]->is_dense();
    sources[i] = operands[i]->broadcast_to(result.shape());
    if (crosswise) {
      sources[i] = sources[i].in_order(order);
    }
    inputs[i] = Walk(sources[i], order, dtype);
  }
  parallel_chunks(
      result.numel(), block_elements, 2 * cost_of(formula), [&](Index first, Index count) {
        constexpr Index block_bytes = block_elements * sizeof(T);
        const Storage buffers(4 * block_bytes);
        const auto read = [&](Index i) {
          return reinterpret_cast<const T*>(
              inputs[i].read(first, count, buffers.data + i * block_bytes));
        };
        std::byte* out = output.in_place(first);
        out = out != nullptr ? out : buffers.data + 3 * block_bytes;
        run_formula<T>(formula, {count, reinterpret_cast<T*>(out), read(0), read(1), read(2)});
        output.write(first, count, out);
      });
}

// T is the C++ type in which values of `dtype` are computed.
template <class T>
void apply_as(const Array& result, Formula formula, DType dtype, const Operands& operands) {
  const auto matches = [&](const Array* array) {
    return array == nullptr || (array->dtype() == dtype && array->has_layout_of(result));
  };
  if (matches(&result) && std::all_of(operands.begin(), operands.end(), matches) &&
      result.is_dense()) {
    apply_in_memory_order<T>(result, formula, operands);
  } else {
    apply_by_walking<T>(result, formula, dtype, operands);
  }
}

// Whether the formula, given zeros and ones, gives zeros and ones.
bool is_logical(Formula formula) {
  const auto* arithmetic = std::get_if<Arithmetic>(&formula);
  return arithmetic != nullptr && *arithmetic >= Arithmetic::multiply &&
         *arithmetic <= Arithmetic::where;
}

}  // namespace

Array empty_result(std::string_view op, DType dtype, const Operands& operands) {
  Shape shape = operands[0]->shape();
  for (const Array* operand : operands) {
    if (operand != nullptr && operand->shape() != shape) {
      shape = broadcast_shapes(op, shape, operand->shape());
    }
  }
  for (const Array* operand : operands) {
    if (operand != nullptr && operand->shape() == shape &&
        std::count(operand->strides().begin(), operand->strides().end(), 0) == 0) {
      return Array::empty(shape, dtype, operand->memory_order());
    }
  }
  return Array::empty(shape, dtype);
}

void apply_into(const Array& result, Formula formula, DType dtype, const Operands& operands) {
  if (dtype == DType::boolean && is_logical(formula)) {
    return apply_as<std::uint8_t>(result, formula, dtype, operands);
  }
  with_arithmetic_type(dtype,
                       [&]<class T>(T) { apply_as<T>(result, formula, dtype_of<T>(), operands); });
}

Array apply(std::string_view op, Formula formula, DType dtype, const Operands& operands) {
  Array result = empty_result(op, dtype, operands);
  apply_into(result, formula, dtype, operands);
  return result;
}

}  // namespace gradus
