// The order of the samples is fresh unless it is pinned, and always follows from a seed.
#include <set>

#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

Dataset numbered() {
  return {ones({30, 1}), arange(30).to(DType::f32)};
}

Numbers order_of(const Batches& batches) {
  std::vector<Tensor> targets;
  for (const Batch& batch : batches) {
    targets.push_back(batch.targets);
  }
  return numbers(cat(targets));
}

// Notes the order of each epoch that it trains.
struct Learner {
  void train(FitOptions options) {
    options.loss = [&](const Tensor& output, const Tensor& target) {
      orders.push_back(numbers(target));
      return default_loss(output, target);
    };
    fit(model, optimizer, numbered(), options);
  }

  nn::Linear model{zeros({1, 1})};
  optim::Sgd optimizer{model.parameters()};
  std::vector<Numbers> orders;
};

bool all_differ(const std::vector<Numbers>& orders) {
  return std::set(orders.begin(), orders.end()).size() == orders.size();
}

}  // namespace

TEST_CASE("batches with no epoch are in a fresh order at each pass, which follows the seed") {
  const auto orders_after = [](std::uint64_t seed) {
    manual_seed(seed);
    const Batches kept(numbered(), {.size = 8});
    return std::vector{order_of(kept), order_of(kept), order_of(Batches(numbered())),
                       order_of(Batches(numbered()))};
  };
  CHECK(all_differ(orders_after(1)));
  CHECK(orders_after(1) == orders_after(1));
  CHECK(orders_after(1)[0] != orders_after(2)[0]);
}

TEST_CASE("each call of fit has a fresh order, which follows the seed") {
  const auto orders_after = [](std::uint64_t seed) {
    manual_seed(seed);
    Learner first;
    first.train({.epochs = 2});
    first.train({.epochs = 2});
    Learner second;
    second.train({});
    first.orders.push_back(second.orders.at(0));
    return first.orders;
  };
  CHECK(all_differ(orders_after(1)));
  CHECK(orders_after(1) == orders_after(1));
  CHECK(orders_after(1)[0] != orders_after(2)[0]);
}

TEST_CASE("with a seed, fit starts at that seed's first order, and a second call repeats none") {
  Learner learner;
  learner.train({.epochs = 2, .seed = 5});
  learner.train({.epochs = 2, .seed = 5});
  CHECK(all_differ(learner.orders));
  CHECK(learner.orders[1] == order_of(Batches(numbered(), {.seed = 5, .epoch = 1})));
}

TEST_CASE("a checkpoint that does not say where its orders began resumes from the first") {
  const ScratchFolder folder;
  const std::string path = folder.file("checkpoint");
  Learner().train({.epochs = 2, .max_steps = 1, .checkpoint = path});
  TensorFile file = read_tensor_file(path);
  CHECK(file.metadata.at("setting.seed") == "0");  // as Gradus 0.1 wrote for no seed
  Tensor& position = file.tensors.at("extra.position");
  position = position.slice(0, 0, 7);
  save_tensors(path, file.tensors, file.metadata);

  Learner resumed;
  resumed.train({.epochs = 2, .checkpoint = path, .resume = true});
  REQUIRE(resumed.orders.size() == 1);
  CHECK(resumed.orders[0] == order_of(Batches(numbered(), {.seed = 0, .epoch = 1})));
}
