// Data sets whose samples are read as they are needed.
#include <cmath>

#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

using Rows = std::span<const Index>;

Dataset source_of(const Tensor& inputs, const Tensor& targets) {
  return {
      inputs.size(0), [=](Rows rows) {
        return Batch{index_select(inputs, 0, tensor(rows)), index_select(targets, 0, tensor(rows))};
      }};
}

Batch own_numbers(Rows rows) {
  return {ones({std::ssize(rows), 1}), tensor(rows).to(DType::f64)};
}

Batch noise(Rows rows) {
  return {ones({std::ssize(rows), 1}), randn({std::ssize(rows)})};
}

Numbers targets_of(const Batches& batches) {
  std::vector<Tensor> parts;
  for (const auto& [inputs, targets] : batches) {
    parts.push_back(targets);
  }
  return numbers(cat(parts));
}

}  // namespace

TEST_CASE("a source trains, scores and splits as its samples do in memory") {
  manual_seed(1);
  const Tensor pixels = randint(0, 256, {300, 2, 4, 4}).to(DType::u8);
  const Tensor labels = randint(0, 3, {300});
  const auto outcome = [](const Dataset& given) {
    const Dataset data = given.relabeled(std::vector<Index>{2, 0, 1});
    const Split split = hold_out(data.normalized(fit_normalization(data)), 0.5);
    manual_seed(2);
    nn::Sequential model = nn::make("conv:2,3 relu flatten linear", data.sample_shape(), 3);
    optim::Adam optimizer(model.parameters());
    const FitResult result = fit(model, optimizer, split.kept,
                                 {.epochs = 2,
                                  .batch_size = 32,
                                  .shuffle = false,
                                  .seed = 1,
                                  .augmentation = {1, true},
                                  .validation = split.held_out});
    Numbers all = numbers(predict(model, data));
    all.insert(all.end(), {result.kept.validation.loss, result.kept.validation.accuracy});
    return all;
  };
  CHECK(outcome(source_of(pixels, labels)) == outcome({pixels, labels}));
}

TEST_CASE("a shuffled source gives each sample once, in a new order each epoch") {
  const Index size = GENERATE(1, 2, 63, 64, 65, 1000);
  const Dataset data(size, own_numbers);
  Numbers order = targets_of(Batches(data, {.size = 10, .epoch = 0}));
  CHECK((size < 3 || order != targets_of(Batches(data, {.size = 10, .epoch = 1}))));
  std::sort(order.begin(), order.end());
  CHECK(order == numbers(arange(size)));
}

TEST_CASE("a source's shuffle puts each sample in each place about equally often") {
  const Dataset data(5, own_numbers);
  std::array<double, 25> counts{};
  for (Index epoch = 0; epoch < 2000; ++epoch) {
    const Numbers order = targets_of(Batches(data, {.epoch = epoch}));
    for (std::size_t place = 0; place < 5; ++place) {
      ++counts.at(5 * place + static_cast<std::size_t>(order[place]));
    }
  }
  for (const double count : counts) {
    CHECK_THAT(count, WithinAbs(400, 4 * std::sqrt(2000 * 0.2 * 0.8)));
  }
}

TEST_CASE("a source too large for any memory is trained on, saved and resumed") {
  const ScratchFolder folder;
  constexpr Index size = Index{1} << 50;
  Index most_rows = 0;
  Index last_row = 0;
  const Dataset data(size, [&](Rows rows) {
    most_rows = std::max<Index>(most_rows, std::ssize(rows));
    last_row = rows.back();
    return noise(rows);
  });
  nn::Linear model(1, 1);
  optim::Sgd optimizer(model.parameters());
  for (const Index steps : {2, 5}) {
    fit(model, optimizer, data,
        {.batch_size = 32, .max_steps = steps, .checkpoint = folder.file("run"), .resume = true});
  }
  CHECK(optimizer.steps_taken() == 5);
  CHECK(most_rows == 32);
  CHECK(last_row > size / 1'000'000);
}

TEST_CASE("scoring a source holds one batch at a time, with class weights and summed metrics too") {
  const auto most_memory = [](Index size) {
    std::size_t most = 0;
    const Dataset data(size, [&](Rows rows) {
      most = std::max(most, pool::usage().in_use);
      return Batch{ones({std::ssize(rows), 2}), tensor(rows) > 5};
    });
    const auto loss = [](const Tensor& y, const Tensor& t) {
      return cross_entropy(y, t, {.weight = tensor({1.0, 9.0})});
    };
    const Metric ones{"ones", [](const Tensor& /*y*/, const Tensor& t) { return t.sum(); },
                      [](const Tensor& sum) { return sum.item(); }};
    nn::Sequential identity;
    const Score score = evaluate(identity, data, {.loss = loss, .metrics = {ones}});
    CHECK(score.metrics.at("ones") == static_cast<double>(size - 6));
    return most;
  };
  const std::size_t for_few = most_memory(512);
  CHECK(most_memory(51'200) <= for_few);
}

TEST_CASE("a source's random numbers are fresh for training, and fixed for scoring") {
  const Dataset data(8, noise);
  const Batches batches(data, {.size = 4, .shuffle = false});
  const Index drawn = random_state().streams_drawn;
  Numbers values = targets_of(batches);
  const Numbers second_pass = targets_of(batches);
  values.insert(values.end(), second_pass.begin(), second_pass.end());
  CHECK(std::set(values.begin(), values.end()).size() == 16);

  nn::Sequential identity;
  const double loss = evaluate(identity, data).loss;
  CHECK(random_state().streams_drawn == drawn);
  manual_seed(77);
  CHECK(evaluate(identity, data).loss == loss);
}

TEST_CASE("a source's sequences may be padded a batch at a time") {
  // Batch k has k + 3 steps. Label 0 is padding, and only the first step has another.
  const Dataset data(6, [](Rows rows) {
    const Index steps = rows[0] / 2 + 3;
    return Batch{tensor({std::log(3.0), 0.0}).expand({std::ssize(rows), steps, 2}),
                 (arange(steps) == 0).expand({std::ssize(rows), steps})};
  });
  const auto loss = [](const Tensor& y, const Tensor& t) {
    return cross_entropy(y.transpose(), t, {.weight = tensor({0.0, 1.0})});
  };
  nn::Sequential identity;
  CHECK_THAT(evaluate(identity, data, {.loss = loss, .batch_size = 2}).loss,
             WithinRel(std::log(4.0), 1e-6));
  CHECK_THROWS_WITH(evaluate(identity, data, {.metrics = {{"own", loss}}, .batch_size = 2}),
                    mentions("from_sums"));
}

TEST_CASE("a source that breaks its contract is refused") {
  CHECK_THROWS_WITH(Dataset(0, noise), mentions("size must be positive"));

  const Dataset one_row(9, [](Rows rows) { return noise(rows.first(1)); });
  CHECK_THROWS_WITH(Batches(one_row)[0], mentions("the 9 rows asked for"));

  const Dataset fickle(9, [](Rows rows) {
    return Batch{tensor(rows), tensor(rows).to(rows.size() == 1 ? DType::f32 : DType::i64)};
  });
  CHECK_THROWS_WITH(Batches(fickle)[0], mentions("must agree in their types"));

  const Dataset unrepeatable(9, [calls = 0.0](Rows rows) mutable {
    return Batch{full({std::ssize(rows), 1}, ++calls), tensor(rows)};
  });
  CHECK_THROWS_WITH(unrepeatable.fingerprint(), mentions("other samples each time"));
}
