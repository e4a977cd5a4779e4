// Replaces operator new, for this whole test program, with one that counts its calls.
#include <atomic>
#include <cstdlib>
#include <new>

#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/settings.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

std::atomic<Index> allocations = 0;

}  // namespace

void* operator new(std::size_t size, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  void* block = nullptr;
  return posix_memalign(&block, static_cast<std::size_t>(alignment), size) == 0 ? block : nullptr;
}

void* operator new(std::size_t size, const std::nothrow_t& tag) noexcept {
  return operator new (size, std::align_val_t{alignof(std::max_align_t)}, tag);
}

void* operator new(std::size_t size) {
  void* block = operator new(size, std::nothrow);
  return block != nullptr ? block : throw std::bad_alloc();
}

void operator delete(void* block) noexcept {
  std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept {
  std::free(block);
}

void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}

TEST_CASE("the count sees both the pool and the standard containers") {
  pool::trim();
  const Index before = allocations;
  pool::release(pool::allocate(1000), 1000);
  const std::vector<int> values(1000);
  const Index taken = allocations - before;
  CHECK(taken == 2);
}

// On one thread: another's pool warms up only when the system first lets it take a task.
TEST_CASE("a steady training step takes no memory from the system") {
  const UseThreads threads(1);
  const std::string layers =
      GENERATE("mlp", "cnn4", "conv:8,3 batchnorm relu block:16,stride=2 gap layernorm linear");
  const std::string rule = GENERATE("adam", "lpsgdm");
  CAPTURE(layers, rule);
  const Dataset data(randint(0, 256, {320, 1, 12, 12}).to(DType::u8), randint(0, 10, {320}));
  nn::Sequential model = nn::make(layers, data.sample_shape(), 10);
  const auto optimizer = optim::make(rule, model.parameters(), {1, 10});

  std::vector<Index> counts;
  counts.reserve(10);
  FitOptions options{.batch_size = 32, .schedule = "cosine", .augmentation = {2, true}};
  options.on_step = [&](const StepReport&) {
    counts.push_back(allocations);
    return true;
  };
  SECTION("plain") {}
  SECTION("in parts, and clipped") {
    options.micro_batches = 2;
    options.clip_norm = options.clip_value = 0.1;
  }
  fit(model, *optimizer, data.normalized(fit_normalization(data)), options);
  CHECK(counts.at(9) - counts.at(2) == 0);
}
