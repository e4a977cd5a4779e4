#include <set>

#include "optim/runs.hpp"

namespace gradus::testing {
namespace {

using Numbers = std::vector<double>;

// A schedule over an optimizer whose own rate is 1.
struct Run {
  Run(const std::string& text, optim::RunLength length) : scheduler(optimizer, text, length) {}

  Numbers rates(Index steps) {
    Numbers seen;
    for (Index step = 0; step < steps; ++step) {
      seen.push_back(optimizer.lr());
      scheduler.step();
    }
    return seen;
  }

  // The rates through epochs that end with `losses`.
  Tensor epochs(const Tensor& losses, Index steps_per_epoch) {
    std::vector<Tensor> seen;
    for (const double loss : losses.to_vector<double>()) {
      seen.push_back(tensor(rates(steps_per_epoch)));
      scheduler.observe(loss);
    }
    return cat(seen);
  }

  optim::Sgd optimizer{{parameter(zeros({1}))}, {.lr = 1}};
  optim::Scheduler scheduler;
};

TEST_CASE("each schedule gives PyTorch's rates") {
  const TensorMap fixture = read_fixture("schedules");
  const Tensor& losses = fixture.at("losses");
  std::set<std::string> covered;
  for (const auto& entry : under_prefix("rates ", fixture)) {
    const Index epoch = entry.second.numel() / losses.numel();
    const Tensor rates = Run(entry.first, {losses.numel(), epoch}).epochs(losses, epoch);
    CAPTURE(entry.first);
    CHECK(allclose(rates, entry.second, 1e-12, 0));
    covered.insert(Spec::parse(entry.first).name);
  }
  CHECK(covered.size() == optim::schedule_help().size());
}

TEST_CASE("past the end, a schedule's last value holds") {
  const auto after_the_end = [](const char* text) {
    Run run(text, usual_length);
    run.rates(usual_length.epochs * usual_length.steps_per_epoch);
    return tensor(run.rates(50));
  };
  CHECK(relative_error(after_the_end("cosine"), zeros({50})) == 0);
  CHECK(relative_error(after_the_end("cosine:warmup=1,floor=0.25"), full({50}, 0.25)) == 0);
  CHECK(relative_error(after_the_end("cosine:warmup=4"), ones({50})) == 0);
  CHECK(relative_error(after_the_end("cosine:warmup=8"), full({50}, 0.5)) == 0);
  CHECK(relative_error(after_the_end("one-cycle:div_factor=2,final_div_factor=4"),
                       full({50}, 0.125)) == 0);
}

TEST_CASE("a phase of length 0 divides nothing by zero") {
  for (const char* text :
       {"cosine:warmup=0", "cosine:warmup=1", "cosine:warmup=0.001", "one-cycle",
        "one-cycle:pct_start=0", "one-cycle:pct_start=0.5", "one-cycle:pct_start=1"}) {
    for (const Index steps : {1, 2, 10}) {
      CAPTURE(text, steps);
      for (const double rate : Run(text, {1, steps}).rates(steps + 2)) {
        CHECK((rate >= 0 && rate <= 1));
      }
    }
  }
  CHECK(Run("cosine:warmup=1", {1, 4}).rates(5) == Numbers{0.25, 0.5, 0.75, 1, 1});
  CHECK(Run("one-cycle:pct_start=1", {1, 3}).rates(4).back() == 1);
}

TEST_CASE("a cut comes on time, though its length in epochs is no exact binary fraction") {
  const Numbers rates = Run("step:every=0.07,gamma=0.5", {1, 100}).rates(15);
  CHECK(rates[6] == 1);
  CHECK(rates[7] == 0.5);
  CHECK(rates[14] == 0.25);
}

TEST_CASE("a warm-up needs no length of the run, and is named only where there is one") {
  Run run("plateau:factor=0.5,patience=0,warmup=1", {0, 2});
  CHECK(run.epochs(tensor({1.0, 2.0, 0.0}), 2).to_vector<double>() ==
        Numbers{0.5, 1, 1, 1, 0.5, 0.5});
  CHECK(run.scheduler.describe() == "plateau:factor=0.5,patience=0,threshold=0.0001,warmup=1");
  CHECK(Run("step:2", {0, 2}).scheduler.describe() == "step:every=2,gamma=0.1");
}

TEST_CASE("plateau counts a NaN loss as no gain, and copes with negative losses") {
  Run run("plateau:factor=0.5,patience=0,threshold=0.1", usual_length);
  const Tensor losses = tensor({-1.0, -1.05, std::nan(""), -2.0, 0.0});
  CHECK(run.epochs(losses, 1).to_vector<double>() == Numbers{1, 1, 0.5, 0.25, 0.25});
}

TEST_CASE("a schedule scales every group's own rate, and so the steps") {
  const Tensor x = parameter(zeros({1}));
  optim::Sgd optimizer({parameter(zeros({1}))}, {.lr = 1});
  optimizer.add_group({x}, "lr=8");
  optim::Scheduler scheduler(optimizer, [](Index steps) { return std::pow(0.5, steps + 1); });
  for (int step = 0; step < 2; ++step) {
    take_steps(optimizer, x, ones({1, 1}));
    scheduler.step();
  }
  CHECK(x.item() == -4 - 2);
  CHECK(optimizer.lr(0) == 0.125);
  CHECK(optimizer.lr(1) == 1);
  CHECK(optimizer.base_lr(1) == 8);
}

TEST_CASE("a schedule continues from its saved state") {
  const TensorMap fixture = read_fixture("schedules");
  const Tensor& losses = fixture.at("losses");
  const optim::RunLength length{losses.numel(), 3};
  for (const auto& entry : under_prefix("rates ", fixture)) {
    for (Index stop = 1; stop < losses.numel(); ++stop) {
      Run unbroken(entry.first, length);
      unbroken.epochs(losses.slice(0, 0, stop), 3);
      Run resumed(entry.first, length);
      resumed.scheduler.load_state_dict(unbroken.scheduler.state_dict());
      CAPTURE(entry.first, stop);
      CHECK(equal(resumed.epochs(losses.slice(0, stop), 3),
                  unbroken.epochs(losses.slice(0, stop), 3)));
    }
  }
}

TEST_CASE("a damaged state is refused, and the schedule goes on as it was") {
  Run run("inverse", usual_length);
  TensorMap damaged = run.scheduler.state_dict();
  damaged.at("steps") = full({}, -1, DType::i64);
  CHECK_THROWS_WITH(run.scheduler.load_state_dict(damaged), mentions("-1"));
  CHECK_THROWS_WITH(run.scheduler.load_state_dict({}), mentions("steps"));
  CHECK(run.rates(2) == Numbers{1, 0.5});
}

TEST_CASE("a wrong schedule is named") {
  CHECK_THROWS_WITH(Run("cosin", usual_length), mentions("nearest is 'cosine'"));
  CHECK_THROWS_WITH(Run("cosine:warmpu=1", usual_length), mentions("nearest is 'warmup'"));
  CHECK_THROWS_WITH(Run("step:every=0", usual_length), mentions("every"));
  CHECK_THROWS_WITH(Run("cosine", {0, 5}), mentions("epochs"));
  CHECK_THROWS_WITH(Run("step", {5, 0}), mentions("steps_per_epoch"));
}

}  // namespace
}  // namespace gradus::testing
