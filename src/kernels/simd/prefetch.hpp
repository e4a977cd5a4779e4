#pragma once

#include <array>

#include "kernels/simd/maps.hpp"

namespace gradus::kernels {
inline namespace GRADUS_KERNEL_ISA {

// Memory that will be wanted soon. Asked for in parts, between the pieces of a product, it arrives
// while the multipliers are busy instead of while they wait.
class Prefetch {
 public:
  template <class T>
  void add(const T* data, Index count) {
    constexpr Index most_bytes = 128 << 10;  // more would push out what is in use
    const Index bytes = count * static_cast<Index>(sizeof(T));
    if (data != nullptr && bytes <= most_bytes) {
      ranges_[used_++] = {reinterpret_cast<const char*>(data), bytes / line};
    }
  }

  // Left as a call, it would look to GCC like one with no effect, and be dropped.
  [[gnu::always_inline]] void fetch(Index part, Index parts) const {
    for (std::size_t i = 0; i < used_; ++i) {
      const Range range = ranges_[i];
      for (Index at = range.lines * part / parts, end = range.lines * (part + 1) / parts; at < end;
           ++at) {
        __builtin_prefetch(range.start + at * line, 0, 2);
      }
    }
  }

 private:
  static constexpr Index line = 64;

  struct Range {
    const char* start;
    Index lines;
  };

  std::array<Range, 3> ranges_;
  std::size_t used_ = 0;
};

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
