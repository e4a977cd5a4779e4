#pragma once

#include <cstddef>

#include "gradus/runtime/parallel.hpp"

namespace gradus {

// Memory that was set aside beforehand, and is handed out like a stack.
struct Arena {
  std::byte* start = nullptr;
  std::size_t capacity = 0;  // what does not fit comes from the pool, which is how one is measured
  std::size_t used = 0;
  std::size_t most_used = 0;
};

// Where a kernel gets its threads and its working memory: from OpenMP and the pool, or in real
// time from the calling thread and an arena. It is passed by hand, since a plug-in's thread gets
// its thread-local data from malloc.
struct Resources {
  Arena* arena = nullptr;

  [[gnu::always_inline]] bool is_real_time() const { return arena != nullptr; }

  // Work of no cost stays on its thread.
  template <class Body>
  void parallel_for(Index count, Index cost, const Body& body) const {
    gradus::parallel_for(count, is_real_time() ? 0 : cost, body);
  }

  template <class Body>
  void parallel_chunks(Index total, Index chunk, Index cost, const Body& body) const {
    gradus::parallel_chunks(total, chunk, is_real_time() ? 0 : cost, body);
  }
};

// Uninitialised bytes, from the start of a cache line, for as long as it exists.
class WorkingMemory {
 public:
  WorkingMemory(std::size_t bytes, Resources resources);
  ~WorkingMemory();
  WorkingMemory(const WorkingMemory&) = delete;
  WorkingMemory& operator=(const WorkingMemory&) = delete;

  template <class T = std::byte>
  [[gnu::always_inline]] T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  void* data_ = nullptr;
  std::size_t bytes_;
  Arena* arena_;
  bool is_from_pool_ = true;
};

}  // namespace gradus
