#include "array/map.hpp"

#include <algorithm>

#include "array/launch.hpp"
#include "array/walk.hpp"

namespace gradus {
namespace {

constexpr Index arithmetic_cost = 2;
constexpr Index function_cost = 6;

template <class T>
void run_kernel(Mapping mapping, Index count, T* out, const T* a, const T* b, const T* c,
                Resources resources) {
  if (const auto* arithmetic = std::get_if<Arithmetic>(&mapping)) {
    kernels::run(kernels::ApplyArithmetic<T>{*arithmetic, {count, out, a, b, c}});
  } else if constexpr (std::is_floating_point_v<T>) {
    kernels::run(
        kernels::ApplyFunction<T>{std::get<Function>(mapping), {count, out, a, b, c}, resources});
  }
}

Index cost_of(Mapping mapping) {
  return std::holds_alternative<Arithmetic>(mapping) ? arithmetic_cost : function_cost;
}

// The common case: the same type and layout all round, so memory can be read as it lies.
template <class T>
void map_in_memory_order(const Array& result, Mapping mapping, const Operands& operands) {
  constexpr Index bytes_per_task = 4 * block_elements * sizeof(float);
  const Index chunk =
      std::holds_alternative<Function>(mapping) ? block_elements : bytes_per_task / sizeof(T);
  const Index total = result.numel();
  launch({&result}, {operands[0], operands[1], operands[2]},
         [=](Resources resources, T* out, const T* a, const T* b, const T* c) {
           if (resources.is_real_time() && total <= chunk) {  // there, nanoseconds count
             return run_kernel<T>(mapping, total, out, a, b, c, resources);
           }
           resources.parallel_chunks(total, chunk, cost_of(mapping), [&](Index first, Index count) {
             const auto from = [&](const T* data) { return data == nullptr ? data : data + first; };
             run_kernel<T>(mapping, count, out + first, from(a), from(b), from(c), resources);
           });
         });
}

// How to step through the result and the operands together.
template <class T>
struct Walks {
  void operator()(Resources resources, std::byte* result, const std::byte* a, const std::byte* b,
                  const std::byte* c) const {
    resources.parallel_chunks(
        total, block_elements, 2 * cost_of(mapping), [&](Index first, Index count) {
          constexpr Index block_bytes = block_elements * sizeof(T);
          const WorkingMemory buffers(4 * block_bytes, resources);
          const auto read = [&](Index i, const std::byte* data) {
            return reinterpret_cast<const T*>(
                inputs[i].read(data, first, count, buffers.data() + i * block_bytes));
          };
          std::byte* out = output.place(result, first, buffers.data() + 3 * block_bytes);
          run_kernel<T>(mapping, count, reinterpret_cast<T*>(out), read(0, a), read(1, b),
                        read(2, c), resources);
          output.write(result, first, count, out);
        });
  }

  Mapping mapping;
  Index total;
  Walk output;
  Walk inputs[3] = {};
};

template <class T>
void map_by_walking(const Array& result, Mapping mapping, DType dtype, const Operands& operands) {
  const Dims order = result.memory_order();
  Walks<T> walks{mapping, result.numel(), Walk(result, order, dtype)};
  std::array<Array, 3> sources;
  for (std::size_t i = 0; i < operands.size() && operands[i] != nullptr; ++i) {
    // A large operand in another order is quicker to transpose first than to jump through.
    const bool crosswise = operands[i]->numel() == result.numel() &&
                           result.numel() > block_elements && operands[i]->is_dense();
    sources[i] = operands[i]->broadcast_to(result.shape());
    if (crosswise) {
      sources[i] = sources[i].in_order(order);
    }
    walks.inputs[i] = Walk(sources[i], order, dtype);
  }
  launch({&result}, {&sources[0], &sources[1], &sources[2]}, walks);
}

// T is the C++ type in which values of `dtype` are computed.
template <class T>
void map_as(const Array& result, Mapping mapping, DType dtype, const Operands& operands) {
  const auto matches = [&](const Array* array) {
    return array == nullptr || (array->dtype() == dtype && array->has_layout_of(result));
  };
  const bool is_plain = matches(&result) && result.is_dense();
  if (is_plain && std::all_of(operands.begin(), operands.end(), matches)) {
    return map_in_memory_order<T>(result, mapping, operands);
  }

  // Where the work is put off and then repeated, a constant is spread out once, if that is small.
  constexpr Index most_spread = 8 * block_elements;
  const auto is_sealed = [](const Array* array) { return array != nullptr && array->is_sealed(); };
  if (is_plain && result.numel() <= most_spread &&
      std::any_of(operands.begin(), operands.end(), is_sealed)) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!matches(operands[i]) && !is_sealed(operands[i])) {
        const Array spread = Array::empty_like(result);
        spread.copy_from(*operands[i]);
        Operands with_spread = operands;
        with_spread[i] = &spread;
        return map_as<T>(result, mapping, dtype, with_spread);
      }
    }
  }
  map_by_walking<T>(result, mapping, dtype, operands);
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

void map_into(const Array& result, Mapping mapping, DType dtype, const Operands& operands) {
  const auto* arithmetic = std::get_if<Arithmetic>(&mapping);
  if (dtype == DType::boolean && arithmetic != nullptr && kernels::is_logical(*arithmetic)) {
    return map_as<std::uint8_t>(result, mapping, dtype, operands);
  }
  with_arithmetic_type(dtype,
                       [&]<class T>(T) { map_as<T>(result, mapping, dtype_of<T>(), operands); });
}

Array map_elements(std::string_view op, Mapping mapping, DType dtype, const Operands& operands) {
  Array result = empty_result(op, dtype, operands);
  map_into(result, mapping, dtype, operands);
  return result;
}

}  // namespace gradus
