#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "gradus/runtime/index.hpp"

namespace gradus {

/// Element types. Mixing two gives the later one. Only `f32` and `f64` have gradients.
enum class DType { boolean, u8, i64, f32, f64 };

constexpr bool is_floating(DType dtype) {
  return dtype >= DType::f32;
}

/// Calls `body(T{})` with the C++ type of `dtype`, which must be floating.
template <class Body>
decltype(auto) with_float_type(DType dtype, Body&& body) {
  return dtype == DType::f32 ? body(float{}) : body(double{});
}

/// Calls `body(T{})` with the type that arithmetic on `dtype` is done in.
template <class Body>
decltype(auto) with_arithmetic_type(DType dtype, Body&& body) {
  return is_floating(dtype) ? with_float_type(dtype, body) : body(Index{});
}

/// Calls `body(T{})` with the C++ type of `dtype`.
template <class Body>
decltype(auto) with_type(DType dtype, Body&& body) {
  if (dtype == DType::boolean) {
    return body(bool{});
  }
  return dtype == DType::u8 ? body(std::uint8_t{}) : with_arithmetic_type(dtype, body);
}

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::is_same_v<T, std::uint8_t>) {
    return DType::u8;
  } else if constexpr (std::is_integral_v<T>) {
    return DType::i64;
  } else {
    static_assert(std::is_floating_point_v<T>, "tensors hold numbers");
    return std::is_same_v<T, float> ? DType::f32 : DType::f64;
  }
}

/// The type in which a tensor keeps values of type T: `std::int64_t` for an `int`.
template <class T>
using Stored = std::conditional_t<dtype_of<T>() == DType::i64, Index,
                                  std::conditional_t<dtype_of<T>() == DType::f64, double, T>>;

inline Index byte_size(DType dtype) {
  return with_type(dtype, [](auto value) -> Index { return sizeof(value); });
}

inline std::string to_text(DType dtype) {
  constexpr const char* names[] = {"bool", "u8", "i64", "f32", "f64"};
  return names[static_cast<int>(dtype)];
}

}  // namespace gradus
