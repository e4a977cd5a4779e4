// Several inputs, outputs and targets.
#include <cmath>

#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

using Tensors = std::vector<Tensor>;

struct Echo : nn::Module {
  Tensors forward_all(const Tensors& inputs) override { return inputs; }
};

// From numbers and a word, to a class and a value.
struct TwoHeads : nn::Module {
  nn::Linear layer = register_module("layer", nn::Linear(3, 4));
  nn::Embedding words = register_module("words", nn::Embedding(5, 4));

  Tensors forward_all(const Tensors& inputs) override {
    const Tensor both = layer(inputs[0]) + words(inputs[1]);
    return {both.slice(1, 0, 3), both.select(1, 3)};
  }
};

struct Problem {
  Problem() { model.to(DType::f64); }

  static MultiBatch draw() {
    manual_seed(1);
    return {{randn({23, 3}, DType::f64), randint(0, 5, {23})},
            {randint(0, 3, {23}), randn({23}, DType::f64)}};
  }

  MultiBatch samples = draw();
  Dataset data{samples.inputs, samples.targets};
  TwoHeads model;
  optim::Sgd optimizer{model.parameters(), {.lr = 0.1, .momentum = 0.5}};
};

Tensor weighted_sum(const Tensors& y, const Tensors& t) {
  return cross_entropy(y[0], t[0], {.weight = tensor({1.0, 2.0, 9.0})}) + 3 * mse_loss(y[1], t[1]);
}

}  // namespace

TEST_CASE("every input and target of a sample stays with it") {
  const Tensor numbers = arange(200);
  const Dataset data({numbers.to(DType::f64).unsqueeze(1), numbers.to(DType::u8), numbers},
                     {numbers >= 100, -numbers.to(DType::f64)});
  const Split split = hold_out(data.normalized({.mean = {1}, .deviation = {2}}), 0.25);
  const MultiBatch batch = Batches(split.held_out).multi_batch(0);
  const Tensor& rows = batch.inputs.at(2);
  CHECK(batch.size() == 50);
  CHECK(rows.dtype() == DType::i64);
  CHECK(allclose(batch.inputs[0].flatten(), (rows - 1.0) / 2));
  CHECK(allclose(batch.inputs[1], rows / 255.0));
  CHECK(equal(batch.targets[0], (rows >= 100).to(DType::i64)));
  CHECK(batch.targets[0].sum().item() == 25);
  CHECK(allclose(batch.targets.at(1), -1.0 * rows));
  CHECK(data.targets(1)[7].item() == -7);
  CHECK(fit_normalization(data).mean == Numbers{99.5});
}

TEST_CASE("samples are equal only if all their inputs are, in the same order") {
  const auto hashes =
      Dataset({tensor({1, 1, 2, 1}), tensor({2, 3, 1, 2})}, zeros({4})).input_hashes();
  CHECK(hashes[0] == hashes[3]);
  CHECK(std::set(hashes.begin(), hashes.end()).size() == 3);
}

TEST_CASE("the default loss adds up over the outputs, and the accuracy is the first one's") {
  Echo echo;
  const Tensor logits = tensor({std::log(3.0), 0.0}).expand({200, 2});
  const Dataset data({logits, full({200}, 5.0)}, {arange(200) >= 150, full({200}, 3.0)});
  const auto error = [](const Tensors& y, const Tensors& t) { return l1_loss(y[1], t[1]); };
  const Score score = evaluate(echo, data, {.metrics = {{"error", error}}});
  CHECK_THAT(score.loss, WithinRel(0.75 * std::log(4.0 / 3) + 0.25 * std::log(4.0) + 4, 1e-6));
  CHECK(score.accuracy == 0.75);
  CHECK(score.metrics.at("error") == 2);
}

TEST_CASE("there is no accuracy where a target, such as a mask, has no output") {
  nn::Sequential identity;
  const auto masked = [](const TensorList& y, const TensorList& t) {
    return (cross_entropy(y[0], t[0], {.reduction = Reduction::none}) * t[1]).mean();
  };
  const Score score = evaluate(identity, {zeros({2, 2}), {arange(2), tensor({1.0, 0.0})}}, masked);
  CHECK_THAT(score.loss, WithinRel(std::log(2.0) / 2, 1e-6));
  CHECK(std::isnan(score.accuracy));
}

TEST_CASE("fit with several tensors is the plain loop, in micro-batches too") {
  Problem plain;
  for (int step = 0; step < 3; ++step) {
    plain.optimizer.zero_grad();
    weighted_sum(plain.model.forward_all(plain.samples.inputs), plain.samples.targets).backward();
    plain.optimizer.step();
  }
  Problem fitted;
  fit(fitted.model, fitted.optimizer, fitted.data,
      {.epochs = 3, .loss = weighted_sum, .micro_batches = GENERATE(1, 4)});
  CHECK(allclose(optim::parameters_to_vector(fitted.model.parameters()),
                 optim::parameters_to_vector(plain.model.parameters()), 1e-12, 1e-14));
}

TEST_CASE("a run with several tensors resumes to the same bits, and only on the same data") {
  const ScratchFolder folder;
  FitOptions options{.epochs = 3, .batch_size = 8, .loss = weighted_sum};
  Problem unbroken;
  fit(unbroken.model, unbroken.optimizer, unbroken.data, options);

  options.checkpoint = folder.file("checkpoint");
  options.resume = true;
  options.max_steps = 4;
  Problem stopped;
  fit(stopped.model, stopped.optimizer, stopped.data, options);

  options.max_steps = {};
  Problem resumed;
  const auto& [x, t] = resumed.samples;
  for (const Dataset& other : {Dataset({x[0], 4 - x[1]}, t), Dataset(x, {t[0], -t[1]})}) {
    CHECK_THROWS_WITH(fit(resumed.model, resumed.optimizer, other, options), mentions("data was"));
  }
  manual_seed(99);
  fit(resumed.model, resumed.optimizer, resumed.data, options);
  CHECK(identical(resumed.model.state_dict(), unbroken.model.state_dict()));
}

TEST_CASE("predict_all gives each output, in the order of the samples") {
  Echo echo;
  const Tensors inputs{randn({300, 2}), arange(300)};
  const Dataset data(inputs, zeros({300}));
  const Tensors outputs = predict_all(echo, data);
  CHECK(equal(outputs.at(0), inputs[0]));
  CHECK(equal(outputs.at(1), inputs[1]));
  CHECK_THROWS_WITH(predict(echo, data), mentions("predict_all"));
}

TEST_CASE("counts of tensors that do not fit are named") {
  const Tensor x = ones({4, 1});
  Echo echo;
  nn::Linear plain(1, 1);
  const Dataset two_inputs({x, x}, x);
  CHECK_THROWS_WITH(Dataset({x, ones({5})}, x), mentions("f32 [4, 1], f32 [5]"));
  CHECK_THROWS_WITH(Dataset(x, Tensors()), mentions("targets none"));
  CHECK_THROWS_WITH(two_inputs.targets(1), mentions("no target 1"));
  CHECK_THROWS_WITH(Batches(two_inputs)[0], mentions("multi_batch"));
  CHECK_THROWS_WITH(evaluate(plain, two_inputs), mentions("forward_all"));
  CHECK_THROWS_WITH(evaluate(echo, two_inputs), mentions("counts are 2 and 1"));
  CHECK_THROWS_WITH(evaluate(echo, {{x, x}, {x, x}}, {.metrics = {{"mse", default_loss}}}),
                    mentions("'mse' takes one output"));
}
