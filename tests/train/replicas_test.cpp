#include <algorithm>
#include <barrier>
#include <cmath>
#include <future>

#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

struct Meeting {
  std::barrier<> everyone{2};
  std::array<Array, 2> addends;
  std::span<std::byte> message;
};

// One of two replicas that are threads.
class Partner final : public Replicas {
 public:
  Partner(Meeting& meeting, Index rank) : meeting_(meeting), rank_(rank) {}

  Index rank() const override { return rank_; }
  Index count() const override { return 2; }

  void add_up(const Array& values) override {
    meeting_.addends[rank_] = values.clone();
    meeting_.everyone.arrive_and_wait();
    values.copy_from((Tensor(meeting_.addends[0]) + Tensor(meeting_.addends[1])).array());
    meeting_.everyone.arrive_and_wait();
  }

  void broadcast(std::span<std::byte> bytes) override {
    if (is_first()) {
      meeting_.message = bytes;
    }
    meeting_.everyone.arrive_and_wait();
    if (!is_first()) {
      std::copy(meeting_.message.begin(), meeting_.message.end(), bytes.begin());
    }
    meeting_.everyone.arrive_and_wait();
  }

 private:
  Meeting& meeting_;
  Index rank_;
};

// What `job` returns in each of the two.
std::array<Numbers, 2> in_both(const std::function<Numbers(Replicas&)>& job) {
  Meeting meeting;
  Partner first(meeting, 0);
  Partner second(meeting, 1);
  std::future<Numbers> other = std::async(std::launch::async, [&] { return job(second); });
  const Numbers own = job(first);
  return {own, other.get()};
}

// The final state, from starting weights that differ by rank. The last batch has two rows.
Numbers trained(const std::string& layers, FitOptions options, Replicas* replicas) {
  manual_seed(1);
  const Tensor inputs = randn({26, 5});
  const Dataset data(inputs, randint(0, 3, {26}));
  manual_seed(replicas != nullptr ? replicas->rank() : 0);
  nn::Sequential model = nn::make(layers, {5}, 3);
  optim::Adam optimizer(model.parameters(), {.lr = 0.05});
  options.epochs = 2;
  options.batch_size = 12;
  options.validation = data;
  options.replicas = replicas;
  Numbers state{static_cast<double>(fit(model, optimizer, data, options).end)};
  for (const auto& [key, value] : model.state_dict()) {
    const Numbers values = value.to_vector<double>();
    state.insert(state.end(), values.begin(), values.end());
  }
  return state;
}

}  // namespace

TEST_CASE("two replicas take the steps of one run with two micro-batches", "[threads]") {
  const std::string layers = "linear:4 tanh linear";
  const auto [first, second] =
      in_both([&](Replicas& replicas) { return trained(layers, {}, &replicas); });
  CHECK(first == trained(layers, {.micro_batches = 2}, nullptr));
  CHECK(second == first);
}

TEST_CASE("replicas with class weights take the step, and give the loss, of the whole",
          "[threads]") {
  const auto [first, second] = in_both([](Replicas& replicas) {
    const Dataset data(ones({4, 1}), tensor({0, 0, 0, 1}));
    const auto loss = [](const Tensor& output, const Tensor& labels) {
      return cross_entropy(output, labels, {.weight = tensor({1.0, 9.0})});
    };
    nn::Linear model(zeros({2, 1}));
    optim::Sgd optimizer(model.parameters(), {.lr = 1});
    const FitResult result =
        fit(model, optimizer, data, {.loss = loss, .validation = data, .replicas = &replicas});
    return Numbers{model.weight[0].item(), result.kept.validation.loss};
  });
  CHECK_THAT(first[0], WithinRel(-0.25, 1e-6));
  CHECK_THAT(
      first[1],
      WithinRel((3 * std::log1p(std::exp(0.5)) + 9 * std::log1p(std::exp(-0.5))) / 12, 1e-6));
  CHECK(second == first);
}

TEST_CASE("replicas give the scores of a whole source, with metrics or without", "[threads]") {
  const bool has_metric = GENERATE(false, true);
  const auto [first, second] = in_both([&](Replicas& replicas) {
    // Class 0 gets the probability 3/4, and is the label of 6 rows in 10.
    const Dataset data(10, [](std::span<const Index> rows) {
      return Batch{ones({std::ssize(rows), 1}), tensor(rows) >= 6};
    });
    nn::Linear model(tensor({std::log(3.0), 0.0}).unsqueeze(1));
    optim::Sgd optimizer(model.parameters());
    FitOptions options{
        .validation = data, .scoring_batch_size = 4, .max_steps = 0, .replicas = &replicas};
    options.loss = [](const Tensor& output, const Tensor& labels) {
      return cross_entropy(output, labels, {.weight = tensor({1.0, 9.0})});
    };
    if (has_metric) {
      options.metrics = {{"ones", [](const Tensor&, const Tensor& t) { return t.sum(); }}};
    }
    Score score = fit(model, optimizer, data, options).kept.validation;
    return Numbers{score.loss, score.accuracy, score.metrics["ones"]};
  });
  CHECK_THAT(first[0], WithinRel((6 * std::log(4.0 / 3) + 36 * std::log(4.0)) / 42, 1e-6));
  CHECK(first[1] == 0.6);
  CHECK(first[2] == (has_metric ? 4 : 0));
  CHECK(second == first);
}

TEST_CASE("replicas share a source's batches of several targets as micro-batches do", "[threads]") {
  struct TwoHeads : nn::Module {
    nn::Linear layer = register_module("layer", nn::Linear(zeros({2, 3})));

    std::vector<Tensor> forward_all(const std::vector<Tensor>& x) override {
      return split(layer(x[0] * x[1]), 1, 1);
    }
  };
  const auto weights_after = [](const FitOptions& options) {
    const Dataset noise(20, [](std::span<const Index> rows) {
      const Index n = std::ssize(rows);
      return MultiBatch{{randn({n, 3}), randn({n, 3})}, {randn({n}), randn({n})}};
    });
    TwoHeads model;
    optim::Sgd optimizer(model.parameters(), {.lr = 0.1});
    fit(model, optimizer, noise, options);
    return numbers(model.layer.weight);
  };
  const auto [first, second] = in_both([&](Replicas& replicas) {
    return weights_after({.batch_size = 8, .seed = 1, .replicas = &replicas});
  });
  CHECK(first == weights_after({.batch_size = 8, .seed = 1, .micro_batches = 2}));
  CHECK(second == first);
}

TEST_CASE("replicas end with the same weights and batch-norm statistics", "[threads]") {
  const auto [first, second] = in_both([](Replicas& replicas) {
    return trained("linear:4 batchnorm relu dropout:0.3 linear", {}, &replicas);
  });
  CHECK(second == first);
}

TEST_CASE("one replica's callback stops them all at the same step", "[threads]") {
  const auto [first, second] = in_both([](Replicas& replicas) {
    const auto goes_on = [&](const StepReport& s) { return replicas.is_first() || s.step < 2; };
    return trained("linear", {.on_step = goes_on}, &replicas);
  });
  CHECK(first[0] == static_cast<double>(FitEnd::callback));
  CHECK(second == first);
}

TEST_CASE("a gradient that some replica has reaches all, and one that none has stays undefined",
          "[threads]") {
  const auto [first, second] = in_both([](Replicas& replicas) {
    const Tensor used = ones({1}).requires_grad_();
    const Tensor unused = ones({1}).requires_grad_();
    if (!replicas.is_first()) {
      (3 * used).sum().backward();
    }
    replicas.add_up_gradients({used, unused});
    return Numbers{used.grad().item(), unused.grad().defined() ? 1.0 : 0.0};
  });
  CHECK(first == Numbers{3, 0});
  CHECK(second == first);
}
