#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/job.hpp"

namespace gradus::kernels {

template <class To, class From>
[[gnu::always_inline]] inline To converted(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                !std::is_same_v<To, bool>) {
    // C++ leaves the cast of NaN and of huge values undefined. They become the lowest integer.
    constexpr From limit = 0x1p63;
    const From held = value < limit ? value : -limit;
    return static_cast<To>(static_cast<Index>(held > -limit ? held : -limit));
  } else {
    return static_cast<To>(value);
  }
}

// to[i] = from[i * step], in another type or the same. The step is 1, 0 or -1.
template <class To>
struct ConvertTo {
  template <class From>
  struct Job {
    Index count, step;
    const From* from;
    To* to;

    template <Isa>
    void run() const;
  };
};

}  // namespace gradus::kernels
