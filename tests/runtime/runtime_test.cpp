#include <atomic>
#include <cmath>
#include <cstdint>
#include <locale>
#include <map>
#include <set>
#include <thread>

#include "gradus/runtime/error.hpp"
#include "gradus/runtime/memory.hpp"
#include "gradus/runtime/options.hpp"
#include "gradus/runtime/random.hpp"
#include "runtime/memory_limit.hpp"
#include "support/catch.hpp"
#include "support/settings.hpp"

#ifdef GRADUS_ASAN
#include <sanitizer/asan_interface.h>
#endif

using namespace gradus;
using namespace gradus::testing;

namespace {

constexpr Index worth_a_thread = Index{1} << 40;
constexpr std::size_t megabyte = std::size_t{1} << 20;

struct Knobs {
  double rate = 0.5;
  Index count = 3;
  bool flag = false;

  void declare(OptionTable& option) {
    option("rate", rate, range::below_one, "how fast");
    option("count", count, range::from_one, "how many");
    option("flag", flag, "whether");
  }
};

std::string resolved(const std::string& text) {
  Knobs knobs;
  OptionTable table("knobs", knobs);
  table.assign(Spec::parse(text));
  return table.text();
}

struct DecimalComma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

}  // namespace

TEST_CASE("the pool hands out aligned blocks, and reuses them") {
  const std::size_t size = GENERATE(0, 1, 64, 65, 1000, 100'000);
  void* first = pool::allocate(size);
  CHECK(reinterpret_cast<std::uintptr_t>(first) % 64 == 0);
  pool::release(first, size);

  const pool::Usage before = pool::usage();
  void* second = pool::allocate(size);
  CHECK(second == first);
  CHECK(pool::usage().in_use >= before.in_use + size);
  CHECK(pool::usage().system_allocations == before.system_allocations);
  pool::release(second, size);
  CHECK(pool::usage().in_use == before.in_use);

  pool::trim();
  CHECK(pool::usage().idle == 0);
}

TEST_CASE("the pool stays bounded when sizes keep changing", "[threads]") {
  std::size_t most_idle = 0;
  std::thread([&] {  // with a pool that has seen nothing else
    for (std::size_t size = 1000; size < 16 * megabyte; size += size / 50) {
      pool::release(pool::allocate(size), size);
      most_idle = std::max(most_idle, pool::usage().idle);
    }
  })
      .join();
  CHECK(most_idle <= 48 * megabyte);  // the sizes add up to 800
}

TEST_CASE("a block may outlive the thread that allocated it", "[threads]") {
  pool::Vector<int> values;
  std::thread([&] { values.assign(1000, 7); }).join();
  CHECK(values.back() == 7);
  pool::Vector<int>().swap(values);
  CHECK(pool::usage().in_use < 1024 * megabyte);  // the count did not wrap around
}

TEST_CASE("an impossible allocation is an Error") {
  CHECK_THROWS_WITH(pool::allocate(std::size_t{1} << 60), mentions("out of memory"));
}

TEST_CASE("a memory limit counts all blocks together, for as long as it exists") {
  pool::trim();
  {
    const pool::MemoryLimit limit(3 * megabyte);
    const pool::Vector<char> first(2 * megabyte);
    CHECK_THROWS_AS(pool::Vector<char>(2 * megabyte), Error);
  }
  CHECK_NOTHROW(pool::Vector<char>(4 * megabyte));
}

#ifdef GRADUS_ASAN
TEST_CASE("the pool hides no overrun, and no use after release, from AddressSanitizer") {
  for (const std::size_t size : {1000, 990}) {  // the second gets the block of the first
    auto* block = static_cast<char*>(pool::allocate(size));
    CHECK(__asan_region_is_poisoned(block, size + 1) == block + size);
    pool::release(block, size);
    CHECK(__asan_address_is_poisoned(block + size / 2) == 1);
  }
}
#endif

TEST_CASE("parallel_for runs each task once", "[threads]") {
  const UseThreads threads(GENERATE(1, 2, 5));
  const Index count = GENERATE(0, 1, 2, 3, 1001);
  std::vector<int> calls(count);
  parallel_for(count, worth_a_thread, [&](Index task) { ++calls[task]; });
  CHECK(calls == std::vector<int>(count, 1));
}

TEST_CASE("parallel_chunks cuts by shape, whatever the number of threads", "[threads]") {
  const UseThreads threads(GENERATE(1, 2, 5));
  std::vector<Index> sizes(10);
  parallel_chunks(10, 4, worth_a_thread, [&](Index first, Index count) { sizes[first] = count; });
  CHECK(sizes == std::vector<Index>{4, 0, 0, 0, 4, 0, 0, 0, 2, 0});
}

TEST_CASE("small work and nested work stay on the calling thread", "[threads]") {
  const UseThreads threads(2);
  std::atomic<int> at_home = 0;
  const auto count_those_at_home = [&](Index cost) {
    const std::thread::id home = std::this_thread::get_id();
    parallel_for(100, cost, [&](Index) { at_home += std::this_thread::get_id() == home ? 1 : 0; });
  };
  count_those_at_home(1);
  CHECK(at_home == 100);
  parallel_for(4, worth_a_thread, [&](Index) { count_those_at_home(worth_a_thread); });
  CHECK(at_home == 500);
}

TEST_CASE("an error in a task reaches the caller", "[threads]") {
  const UseThreads threads(GENERATE(1, 2));
  const auto fail_at_seven = [](Index task) { throw_unless(task != 7, "task ", task); };
  CHECK_THROWS_WITH(parallel_for(8, worth_a_thread, fail_at_seven), "task 7");
}

TEST_CASE("denormals are flushed inside a task, and not after it", "[threads]") {
  const UseThreads threads(GENERATE(1, 2));
  const volatile float smallest_normal = std::numeric_limits<float>::min();
  std::vector<float> halves(8, 1);
  parallel_for(8, worth_a_thread, [&](Index task) { halves[task] = smallest_normal / 2; });
  CHECK(halves == std::vector<float>(8, 0));
  CHECK(smallest_normal / 2 > 0);
}

TEST_CASE("the thread count is checked") {
  CHECK_THROWS_WITH(set_num_threads(0), mentions("from 1") && mentions("it is 0"));
}

TEST_CASE("options are taken by position or by name") {
  CHECK(resolved("knobs") == "knobs:rate=0.5,count=3,flag=0");
  CHECK(resolved("knobs:0.25,7,1") == "knobs:rate=0.25,count=7,flag=1");
  CHECK(resolved("knobs:25e-2,flag=1") == "knobs:rate=0.25,count=3,flag=1");
  CHECK(resolved(" knobs: count = 1e6, rate=.125") == "knobs:rate=0.125,count=1000000,flag=0");
}

TEST_CASE("resolved options read back as themselves") {
  const std::string text = "knobs:rate=0.30000000000000004,count=9007199254740992,flag=1";
  CHECK(resolved(text) == text);
}

TEST_CASE("a wrong option is named, with what it accepts") {
  const std::map<std::string, std::string> cases{
      {"knobs:rate=1", "rate (how fast) must be a number in [0, 1), but it is 1"},
      {"knobs:rate=-0.1", "but it is -0.1"},
      {"knobs:rate=nan", "but it is 'nan'"},
      {"knobs:rate=0.1x", "but it is '0.1x'"},
      {"knobs:count=1e999", "but it is '1e999'"},
      {"knobs:count=2.5", "count (how many) must be a whole number"},
      {"knobs:count=1e30", "count (how many) must be a whole number"},
      {"knobs:flag=2", "flag (whether)"},
      {"knobs:cuont=2", "'cuont'; the nearest is 'count'"},
      {"knobs:0.1,rate=0.2", "rate is given twice"},
      {"knobs:flag=1,0.1", "0.1 follows a named option"},
      {"knobs:0.1,2,1,9", "'9' is one too many"},
  };
  for (const auto& [text, message] : cases) {
    CHECK_THROWS_WITH(resolved(text), mentions(message));
  }
  for (const char* text : {"", ":1", "a:", "a:b:c", "a:1,,2", "a:b=", "a:=1", "a:b=1=2"}) {
    CHECK_THROWS_WITH(Spec::parse(text), mentions("must have the form"));
  }
}

TEST_CASE("numbers are read and written alike in a decimal-comma locale") {
  const std::locale before = std::locale::global({std::locale::classic(), new DecimalComma});
  CHECK(parse_number("1.500", "") == 1.5);
  CHECK(concat_text(1234.5, " ", 1234567, " ", 0.1F) == "1234.5 1234567 0.1");
  CHECK(fixed_text(2.0 / 3, 2) == "0.67");
  std::locale::global(before);
}

TEST_CASE("a table's columns line up") {
  CHECK(table_text({{"a", "bb", "c"}, {"long", "d"}}) == "a     bb  c\nlong  d\n");
}

TEST_CASE("a random stream is SplitMix64") {
  // The generator's well-known first outputs, from the seed 0.
  CHECK(RandomStream{0}.bits(0) == 0xe220a8397b1dcdafU);
  CHECK(RandomStream{0}.bits(1) == 0x6e789e6aa1b965f4U);
  CHECK(RandomStream{0}.bits(2) == 0x06c45d188009454fU);
}

// Each bound below is five standard errors.
TEST_CASE("uniform and normal numbers have their distributions' moments") {
  constexpr Index count = 100'000;
  const RandomStream stream{42};
  const auto check_mean = [&](double mean, double variance, const auto& value) {
    double sum = 0;
    for (Index i = 0; i < count; ++i) {
      sum += value(i);
    }
    CHECK_THAT(sum / count, WithinAbs(mean, 5 * std::sqrt(variance / count)));
  };
  check_mean(1.0 / 2, 1.0 / 12, [&](Index i) { return stream.uniform(i); });
  check_mean(1.0 / 3, 4.0 / 45, [&](Index i) { return std::pow(stream.uniform(i), 2); });
  check_mean(0, 1, [&](Index i) { return stream.normal(i); });
  check_mean(1, 2, [&](Index i) { return std::pow(stream.normal(i), 2); });
  check_mean(3, 96, [&](Index i) { return std::pow(stream.normal(i), 4); });
  check_mean(0, 1, [&](Index i) { return stream.normal(i) * stream.normal(i + 1); });
  check_mean(0, 1,
             [&](Index i) { return stream.branch(0).normal(i) * stream.branch(1).normal(i); });
}

TEST_CASE("every permutation is as likely as any other") {
  std::map<std::vector<Index>, double> seen;
  for (Index i = 0; i < 6000; ++i) {
    ++seen[RandomStream{7}.branch(i).permutation(3)];
  }
  CHECK(seen.size() == 6);
  for (const auto& entry : seen) {
    CHECK_THAT(entry.second, WithinAbs(1000, 5 * std::sqrt(6000 * 5.0 / 36)));
  }
}

TEST_CASE("a seed restarts the calling thread's random numbers, and no other's", "[threads]") {
  manual_seed(5);
  const std::uint64_t first = next_random_stream().key;
  const std::uint64_t second = next_random_stream().key;
  CHECK(first != second);

  manual_seed(5);
  CHECK(next_random_stream().key == first);
  std::thread([] { manual_seed(6); }).join();
  CHECK(next_random_stream().key == second);

  manual_seed(6);
  CHECK(next_random_stream().key != first);
}

TEST_CASE("each new thread has random numbers of its own, which follow the seed", "[threads]") {
  const auto keys_after = [](std::uint64_t seed) {
    manual_seed(seed);
    std::vector<std::uint64_t> keys{next_random_stream().key};
    for (int thread = 0; thread < 3; ++thread) {
      std::thread([&] { keys.push_back(next_random_stream().key); }).join();
    }
    return keys;
  };
  const std::vector<std::uint64_t> keys = keys_after(42);
  CHECK(keys_after(42) == keys);
  std::set<std::uint64_t> distinct(keys.begin(), keys.end());
  for (const std::uint64_t key : keys_after(0)) {
    distinct.insert(key);
  }
  CHECK(distinct.size() == 8);
}
