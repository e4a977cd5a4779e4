// Replaces operator new, for this whole test program, with one that counts its calls. Where the C
// library allows it, malloc and its kin are counted too.
#include <dlfcn.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <new>
#include <thread>

#include "gradus/gradus.hpp"
#include "ops/real_time_op.hpp"
#include "support/catch.hpp"
#include "support/instrumented.hpp"
#include "support/own_modules.hpp"
#include "support/settings.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

std::atomic<Index> allocations = 0;

Index allocations_on_a_new_thread(const std::function<void()>& work) {
  Index taken = -1;
  std::thread([&] {
    const Index before = allocations;
    work();
    taken = allocations - before;
  }).join();
  return taken;
}

}  // namespace

#if defined(__GLIBC__) && !defined(GRADUS_INSTRUMENTED)
constexpr bool counts_malloc = true;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-*): the names are glibc's
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* block, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  ++allocations;
  return __libc_calloc(count, size);
}

void* realloc(void* block, std::size_t size) noexcept {
  ++allocations;
  return __libc_realloc(block, size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  ++allocations;
  return __libc_memalign(alignment, size);
}

int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  *block = aligned_alloc(alignment, size);
  return *block != nullptr ? 0 : ENOMEM;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-*)
#else
constexpr bool counts_malloc = false;
#endif

void* operator new(std::size_t size, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  allocations += counts_malloc ? 0 : 1;
  void* block = nullptr;
  return posix_memalign(&block, static_cast<std::size_t>(alignment), size) == 0 ? block : nullptr;
}

void* operator new(std::size_t size, const std::nothrow_t& tag) noexcept {
  return operator new (size, std::align_val_t{alignof(std::max_align_t)}, tag);
}

void* operator new(std::size_t size, std::align_val_t alignment) {
  void* block = operator new(size, alignment, std::nothrow);
  return block != nullptr ? block : throw std::bad_alloc();
}

void* operator new(std::size_t size) {
  return operator new (size, std::align_val_t{alignof(std::max_align_t)});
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

void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}

TEST_CASE("the count sees both the pool and the standard containers") {
  zeros({1});  // a thread's first use of the pool also registers its clean-up
  pool::trim();
  const Index before = allocations;
  pool::release(pool::allocate(1000), 1000);
  const std::vector<int> values(1000);
  const Index taken = allocations - before;
  CHECK(taken == 2);
}

TEST_CASE("inference takes no memory, from a new thread's first call on") {
  CHECK(allocations_on_a_new_thread([] { zeros({1}); }) > 0);
  for (const auto& [name, model, sample] : real_time_models()) {
    CAPTURE(name);
    nn::Inference ready(model, sample);
    const std::vector<float> input = randn(sample).to_vector<float>();
    std::vector<float> output(ready.output_shape().product());
    CHECK(allocations_on_a_new_thread([&] { ready.run(input, output); }) == 0);
  }
}

TEST_CASE("no op takes memory in real time") {
  const UseThreads threads(2);
  for (const OpCase& op : op_cases()) {
    if (why_not_captured(op).empty()) {
      CAPTURE(op.name);
      const std::vector<Tensor> inputs = op.inputs(Scale::small);
      RealTimeOp ready(op, inputs, inputs.size());
      CHECK(allocations_on_a_new_thread([&] { ready.run(); }) == 0);
    }
  }
}

TEST_CASE("inference takes no memory inside a plug-in either") {
  using Host = std::function<void(const std::function<void()>& work)>;
  void* plugin = dlopen(GRADUS_INFERENCE_PLUGIN, RTLD_LAZY);
  REQUIRE(plugin != nullptr);
  std::vector<Index> counts;
  reinterpret_cast<void (*)(const Host&)>(dlsym(plugin, "for_each_inference"))(
      [&](const auto& work) { counts.push_back(allocations_on_a_new_thread(work)); });
  CHECK(counts == std::vector<Index>(real_time_models().size(), 0));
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
