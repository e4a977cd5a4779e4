#include "runtime/resources.hpp"

#include <algorithm>

#include "gradus/runtime/memory.hpp"

namespace gradus {

WorkingMemory::WorkingMemory(std::size_t bytes, Resources resources)
    : bytes_(bytes), arena_(resources.arena) {
  if (arena_ != nullptr) {
    bytes_ = (bytes + pool::alignment - 1) / pool::alignment * pool::alignment;
    arena_->used += bytes_;
    arena_->most_used = std::max(arena_->most_used, arena_->used);
    is_from_pool_ = arena_->used > arena_->capacity;
  }
  data_ = is_from_pool_ ? pool::allocate(bytes_) : arena_->start + arena_->used - bytes_;
}

WorkingMemory::~WorkingMemory() {
  if (is_from_pool_) {
    pool::release(data_, bytes_);
  }
  if (arena_ != nullptr) {
    arena_->used -= bytes_;
  }
}

}  // namespace gradus
