#pragma once

#include <cstdint>
#include <vector>

#include "gradus/runtime/index.hpp"

namespace gradus {

/// An endless table of random numbers. Entry `i` depends on the key and `i` alone (it is
/// SplitMix64's output), so threads can read any part in any order.
struct RandomStream {
  std::uint64_t key = 0;

  [[gnu::always_inline]] std::uint64_t bits(Index i) const {
    std::uint64_t z = key + (static_cast<std::uint64_t>(i) + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  /// An independent stream, one for each `i`.
  RandomStream branch(Index i) const { return {bits(i)}; }

  double uniform(Index i) const;                            ///< in [0, 1)
  double normal(Index i) const;                             ///< mean 0, variance 1
  std::uint64_t below(std::uint64_t bound, Index i) const;  ///< in [0, bound)

  /// 0 to count - 1, shuffled.
  std::vector<Index> permutation(Index count) const;
};

/// All there is to know about a thread's random numbers. The first thread starts with seed 0.
struct RandomState {
  std::uint64_t seed = 0;
  Index streams_drawn = 0;
};

/// The calling thread's state, to read or to restore.
RandomState& random_state();

/// Restarts the calling thread's random numbers: initial weights, `randn`, dropout, the order of
/// batches. Threads that have drawn none yet each get a seed of their own from it, as they come.
void manual_seed(std::uint64_t seed);

/// The calling thread's next stream. Each random operation takes one.
RandomStream next_random_stream();

}  // namespace gradus
