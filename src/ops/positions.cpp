#include "ops/positions.hpp"

#include <algorithm>
#include <cmath>

#include "array/launch.hpp"

namespace gradus {

Array checked_positions(const char* op, const char* noun, const Array& positions, Index limit) {
  const Array given = positions.contiguous();
  const Index count = given.numel();
  with_type(given.dtype(), [&]<class T>(T) {
    const auto is_valid = [limit](T value) {
      if constexpr (std::is_floating_point_v<T>) {
        return value >= 0 && value < static_cast<double>(limit) && value == std::floor(value);
      } else {
        return static_cast<std::uint64_t>(value) < static_cast<std::uint64_t>(limit);
      }
    };
    launch({nullptr}, {&given}, [=](Resources /*resources*/, T* /*none*/, const T* values) {
      const T* wrong = std::find_if_not(values, values + count, is_valid);
      if (wrong != values + count) {
        throw_error(op, ": each ", noun, " must be a whole number from 0 to ", limit - 1,
                    ", but the one at position ", wrong - values, " is ", +*wrong);
      }
    });
  });
  return given.to(DType::i64);
}

}  // namespace gradus
