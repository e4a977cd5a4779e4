#include "gradus/runtime/random.hpp"

#include <cmath>
#include <mutex>
#include <numbers>
#include <numeric>
#include <utility>

namespace gradus {
namespace {

// Gives each thread its first seed: the next of a series that starts at the latest `manual_seed`.
class ThreadSeeds {
 public:
  std::uint64_t take() {
    const std::lock_guard lock(mutex_);
    const Index thread = taken_++;
    return thread == 0 ? seed_ : RandomStream{seed_}.branch(2).bits(thread);
  }

  // The caller has the first of the new series.
  void restart(std::uint64_t seed) {
    const std::lock_guard lock(mutex_);
    seed_ = seed;
    taken_ = 1;
  }

 private:
  std::mutex mutex_;
  std::uint64_t seed_ = 0;
  Index taken_ = 0;
};

constinit ThreadSeeds thread_seeds;

}  // namespace

double RandomStream::uniform(Index i) const {
  return static_cast<double>(bits(i) >> 11U) * 0x1p-53;
}

// The Box-Muller transform.
double RandomStream::normal(Index i) const {
  const double radius = std::sqrt(-2 * std::log(1 - uniform(2 * i)));
  return radius * std::cos(2 * std::numbers::pi * uniform(2 * i + 1));
}

std::uint64_t RandomStream::below(std::uint64_t bound, Index i) const {
  return static_cast<std::uint64_t>((static_cast<__uint128_t>(bits(i)) * bound) >> 64U);
}

// The Fisher-Yates shuffle.
std::vector<Index> RandomStream::permutation(Index count) const {
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (Index i = count - 1; i > 0; --i) {
    std::swap(order[i], order[below(i + 1, i)]);
  }
  return order;
}

RandomState& random_state() {
  thread_local RandomState state{.seed = thread_seeds.take()};
  return state;
}

void manual_seed(std::uint64_t seed) {
  random_state() = {.seed = seed};
  thread_seeds.restart(seed);
}

RandomStream next_random_stream() {
  RandomState& state = random_state();
  return RandomStream{state.seed}.branch(0).branch(state.streams_drawn++);
}

}  // namespace gradus
