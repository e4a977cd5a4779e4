#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string_view>

#include "gradus/array/dtype.hpp"

// The element types of safetensors files, and how each becomes one of ours.
namespace gradus::io {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

struct ElementType {
  std::string_view name;
  Index size;
  DType dtype;
  void (*widen)(const std::byte* from, Index count,
                std::byte* to);  // null where the bytes are ours
};

// A brain float is the upper half of a float.
inline float from_bfloat16(std::uint16_t bits) {
  return std::bit_cast<float>(std::uint32_t{bits} << 16U);
}

// A half has a sign, 5 bits of exponent biased by 15, and 10 of fraction.
inline float from_float16(std::uint16_t bits) {
  const std::uint32_t exponent = (bits >> 10U) & 0x1fU;
  const std::uint32_t fraction = bits & 0x3ffU;
  const std::uint32_t wide_exponent = exponent == 0x1f ? 0xff : exponent + 127 - 15;
  const float magnitude = exponent == 0
                              ? static_cast<float>(fraction) * 0x1p-24F
                              : std::bit_cast<float>(wide_exponent << 23U | fraction << 13U);
  return bits >= 0x8000 ? -magnitude : magnitude;
}

template <class From, class To, auto Decode = [](From value) { return static_cast<To>(value); }>
constexpr ElementType widened(std::string_view name) {
  return {name, sizeof(From), dtype_of<To>(),
          [](const std::byte* from, Index count, std::byte* to) {
            const auto* values = reinterpret_cast<const From*>(from);
            std::transform(values, values + count, reinterpret_cast<To*>(to), Decode);
          }};
}

// For writing, the first entry of each of our types is the one.
inline const std::array<ElementType, 12> element_types = {
    ElementType{"F32", 4, DType::f32, nullptr},
    ElementType{"F64", 8, DType::f64, nullptr},
    ElementType{"I64", 8, DType::i64, nullptr},
    ElementType{"U8", 1, DType::u8, nullptr},
    widened<std::uint8_t, bool>("BOOL"),
    widened<std::uint16_t, float, from_float16>("F16"),
    widened<std::uint16_t, float, from_bfloat16>("BF16"),
    widened<std::int8_t, Index>("I8"),
    widened<std::int16_t, Index>("I16"),
    widened<std::int32_t, Index>("I32"),
    widened<std::uint16_t, Index>("U16"),
    widened<std::uint32_t, Index>("U32"),
};

}  // namespace gradus::io
