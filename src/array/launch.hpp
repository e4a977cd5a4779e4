#pragma once

#include <span>
#include <type_traits>
#include <utility>

#include "gradus/array/array.hpp"
#include "runtime/resources.hpp"

// An op touches elements only inside `launch`:
//
//     launch({&y}, {&x}, [count](Resources resources, float* out, const float* in) { ... });
//
// The work gets the first elements of the arrays that it writes, and then of those that it reads.
// Usually it runs at once. But if an array is sealed, the work is only noted, to be run later on
// other memory. That is how an op's forward pass is its real-time form too. So the work captures
// by value, and takes its threads and its memory from `resources`.
namespace gradus {

struct Launch {
  using Call = void (*)(const void* work, Resources resources, std::byte* const* elements);
  static constexpr std::size_t most_arrays = 6;

  Call call;
  std::span<const std::byte> work;
  std::span<const Array* const> arrays;  // one that is null or undefined gives a null pointer
  std::size_t written;                   // so many of them, from the first
};

// While one exists, it is shown the calling thread's launches, and they may touch sealed arrays.
class LaunchWatcher {
 public:
  LaunchWatcher();
  virtual ~LaunchWatcher();
  LaunchWatcher(const LaunchWatcher&) = delete;
  LaunchWatcher& operator=(const LaunchWatcher&) = delete;

  // If it `is_put_off`, what it would have written has been sealed.
  virtual void see(const Launch& /*launch*/, bool /*is_put_off*/) {}

 private:
  LaunchWatcher* outer_;
};

namespace detail {

void submit(const Launch& launch);

// Becomes the pointer that the work asks for.
struct AnyPointer {
  template <class T>
  operator T*() const {
    return reinterpret_cast<T*>(address);
  }

  std::byte* address;
};

template <class Work, std::size_t... Position>
constexpr Launch::Call call_of(std::index_sequence<Position...> /*positions*/) {
  return [](const void* work, Resources resources, std::byte* const* elements) {
    (*static_cast<const Work*>(work))(resources, AnyPointer{elements[Position]}...);
  };
}

}  // namespace detail

template <std::size_t Written, std::size_t Read, class Work>
void launch(const Array* const (&written)[Written], const Array* const (&read)[Read],
            const Work& work) {
  static_assert(std::is_trivially_copyable_v<Work>, "the work may hold only plain values");
  static_assert(Written + Read <= Launch::most_arrays);
  const Array* arrays[Written + Read];
  for (std::size_t i = 0; i < Written + Read; ++i) {
    arrays[i] = i < Written ? written[i] : read[i - Written];
  }
  detail::submit({detail::call_of<Work>(std::make_index_sequence<Written + Read>()),
                  std::as_bytes(std::span(&work, 1)), arrays, Written});
}

}  // namespace gradus
