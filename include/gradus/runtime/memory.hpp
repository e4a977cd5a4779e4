#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "gradus/runtime/index.hpp"

// Each thread keeps the blocks that it frees and hands them out again, so that a training step
// takes nothing from the system once the first steps have run.
namespace gradus::pool {

/// Blocks start on a cache line, which also suits the widest vector.
inline constexpr std::size_t alignment = 64;

void* allocate(std::size_t bytes);
void release(void* block, std::size_t bytes) noexcept;

/// Returns the calling thread's idle blocks to the system.
void trim() noexcept;

struct Usage {
  std::size_t in_use = 0;              ///< bytes
  std::size_t idle = 0;                ///< bytes
  std::size_t system_allocations = 0;  ///< blocks ever taken from the system
};

/// The calling thread's figures.
Usage usage();

/// Lets standard containers and shared pointers draw on the pool.
template <class T>
struct Allocator {
  using value_type = T;

  Allocator() = default;
  template <class Other>
  Allocator(const Allocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(pool::allocate(bytes(count))); }
  void deallocate(T* block, std::size_t count) { release(static_cast<void*>(block), bytes(count)); }
  bool operator==(const Allocator&) const = default;

 private:
  static std::size_t bytes(std::size_t count) { return count * sizeof(T[1]); }
};

template <class T>
using Vector = std::vector<T, Allocator<T>>;

template <class T, class... Arguments>
std::shared_ptr<T> make_shared(Arguments&&... arguments) {
  return std::allocate_shared<T>(Allocator<T>(), std::forward<Arguments>(arguments)...);
}

}  // namespace gradus::pool
