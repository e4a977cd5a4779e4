#pragma once

#include <utility>

#include "gradus/runtime/random.hpp"

namespace gradus {

// While it exists, the thread's random numbers follow this seed. Then they go on where they were.
class ScopedSeed {
 public:
  explicit ScopedSeed(std::uint64_t seed)
      : before_(std::exchange(random_state(), {.seed = seed})) {}
  ~ScopedSeed() { random_state() = before_; }
  ScopedSeed(const ScopedSeed&) = delete;
  ScopedSeed& operator=(const ScopedSeed&) = delete;

 private:
  RandomState before_;
};

}  // namespace gradus
