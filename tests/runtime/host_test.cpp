// The library as a guest in an application that has threads and processes of its own.
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <thread>

#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/settings.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

// A few steps that are large enough to be shared between threads.
Numbers trained_weights() {
  manual_seed(3);
  nn::Sequential model = nn::make(
      "conv:16,3,padding=1 batchnorm relu maxpool:2 dropout:0.2 flatten linear:64 relu linear",
      {3, 16, 16}, 10);
  optim::Adam optimizer(model.parameters());
  for (int step = 0; step < 3; ++step) {
    optimizer.zero_grad();
    cross_entropy(model(randn({64, 3, 16, 16})), randint(0, 10, {64})).backward();
    optimizer.step();
  }
  return numbers(optim::parameters_to_vector(model.parameters()));
}

Numbers trained_weights_on(int count) {
  const UseThreads threads(count);
  return trained_weights();
}

}  // namespace

TEST_CASE("training gives the same bits on any number of threads") {
  const UseIsa isa(GENERATE(from_range(available_isas())));
  const Numbers expected = trained_weights_on(1);
  CHECK((trained_weights_on(2) == expected));
  CHECK((trained_weights_on(3) == expected));
}

TEST_CASE("a forked child can compute after its parent did") {
  const UseThreads threads(2);
  const Numbers expected = trained_weights();
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    _exit(trained_weights() == expected ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("the host's threads can train side by side") {
  const UseThreads threads(2);
  const Numbers expected = trained_weights();
  std::vector<Numbers> results(3);

  SECTION("its own") {
    std::vector<std::thread> workers;
    workers.reserve(results.size());
    for (Numbers& result : results) {
      workers.emplace_back([&result] { result = trained_weights(); });
    }
    for (std::thread& worker : workers) {
      worker.join();
    }
  }
#ifdef _OPENMP
  SECTION("those of its OpenMP region") {
#pragma omp parallel for num_threads(3)
    for (std::size_t i = 0; i < 3; ++i) {
      results[i] = trained_weights();
    }
  }
#endif
  CHECK((results == std::vector<Numbers>(3, expected)));
}

TEST_CASE("several threads can share one model for inference") {
  nn::Sequential model = nn::make("conv:8,3 batchnorm relu dropout gap linear", {3, 16, 16}, 4);
  model.eval();
  const Tensor images = randn({32, 3, 16, 16});
  const auto infer = [&] {
    const NoGrad no_grad;
    return numbers(model(images));
  };
  Numbers theirs;
  std::thread other([&] { theirs = infer(); });
  const Numbers ours = infer();
  other.join();
  CHECK(ours == infer());
  CHECK(theirs == ours);
}

TEST_CASE("training leaves the host's floating-point mode as it was") {
  std::fesetround(FE_UPWARD);
  trained_weights_on(1);
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK(mode == FE_UPWARD);

  const volatile double smallest_normal = std::numeric_limits<double>::min();
  CHECK(smallest_normal / 2 > 0);
}
