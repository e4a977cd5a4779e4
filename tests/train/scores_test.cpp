// A loss or an accuracy is that of all the rows, however they are cut up.
#include <cmath>

#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

LossFunction weighted_by(const Tensor& weight) {
  return [weight](const Tensor& output, const Tensor& labels) {
    return cross_entropy(output, labels, {.weight = weight});
  };
}

// Of a model that gives back its inputs.
Score score_of(const Tensor& outputs, const Tensor& targets, const LossFunction& loss) {
  nn::Sequential identity;
  return evaluate(identity, {outputs, targets}, loss);
}

// For outputs [batch, classes, time].
Tensor loss_of_channels(const Tensor& output, const Tensor& labels) {
  return cross_entropy(output, labels);
}

Tensor squared_error(const Tensor& output, const Tensor& labels) {
  return mse_loss(output.reshape(labels.shape()), labels);
}

}  // namespace

TEST_CASE("micro-batches with class weights take the step of the whole batch") {
  const auto step_with = [](const Tensor& weights) {
    nn::Linear model(zeros({2, 1}));
    optim::Sgd optimizer(model.parameters(), {.lr = 1});
    const FitResult result =
        fit(model, optimizer, {ones({4, 1}), tensor({0, 0, 0, 1})},
            {.shuffle = false, .loss = weighted_by(weights), .micro_batches = 2});
    CHECK_THAT(result.kept.train_loss, WithinRel(std::log(2.0), 1e-6));
    return model.weight[0].item();
  };
  CHECK_THAT(step_with(tensor({1.0, 9.0})), WithinRel((3 * 0.5 - 9 * 0.5) / 12, 1e-6));
  CHECK_THAT(step_with(tensor({0.0, 9.0})), WithinRel(-0.5, 1e-6));  // one part weighs nothing
}

TEST_CASE("a loss of several terms, each with its own weights, adds up over unequal parts") {
  const auto loss = [](const Tensor& output, const Tensor& labels) {
    return cross_entropy(output.slice(1, 0, 2), labels.select(1, 0),
                         {.weight = tensor({1.0, 9.0})}) +
           2 * nll_loss(log_softmax(output.slice(1, 2)), 1 - labels.select(1, 1),
                        {.weight = tensor({5.0, 1.0}), .label_smoothing = 0.1}) +
           square(output).mean();
  };
  manual_seed(1);
  const Tensor inputs = randn({301, 3}, DType::f64);
  const Tensor labels = randint(0, 2, {301, 2});
  nn::Linear model(randn({4, 3}, DType::f64));
  const Tensor whole = loss(model(inputs), labels);
  whole.backward();
  const Tensor gradient = model.weight.grad().clone();

  CHECK_THAT(evaluate(model, {inputs, labels}, loss).loss, WithinRel(whole.item(), 1e-12));
  optim::Sgd optimizer(model.parameters());
  fit(model, optimizer, {inputs, labels},
      {.batch_size = 301, .loss = loss, .micro_batches = GENERATE(2, 8, 150)});
  CHECK(allclose(model.weight.grad(), gradient, 1e-12, 1e-13));
}

TEST_CASE("evaluate with class weights gives the loss of the whole set, in any order") {
  // Class 0 gets the probability 3/4. It has 270 samples of weight 1, and the other 30 of weight 9.
  const Tensor logits = tensor({std::log(3.0), 0.0}).expand({300, 2});
  for (const Tensor& rows : {arange(300), randperm(300)}) {
    CHECK_THAT(score_of(logits, rows >= 270, weighted_by(tensor({1.0, 9.0}))).loss,
               WithinRel((std::log(4.0 / 3) + std::log(4.0)) / 2, 1e-6));
  }
}

TEST_CASE("evaluate with class weights takes a batch whose labels weigh nothing") {
  const Tensor logits = tensor({std::log(3.0), 0.0}).expand({300, 2});
  CHECK_THAT(score_of(logits, arange(300) >= 270, weighted_by(tensor({0.0, 9.0}))).loss,
             WithinRel(std::log(4.0), 1e-6));
}

TEST_CASE("accuracy finds the classes of a sequence, on the second axis or the last") {
  manual_seed(1);
  const Index steps = GENERATE(1, 4, 8);
  const Tensor labels = randint(0, 4, {200, steps});
  const Tensor scores = one_hot(labels, 4, DType::f32);
  scores.slice(0, 0, 50) *= -1;
  CHECK(score_of(scores, labels, sequence_loss).accuracy == 0.75);
  CHECK(score_of(scores.transpose(), labels, loss_of_channels).accuracy == 0.75);
}

TEST_CASE("the default loss finds the classes of a sequence, or refuses to guess") {
  // At each of 3 steps, class 0 of 2 gets the probability 3/4. Two labels in three are 0.
  const Tensor logits = tensor({std::log(3.0), 0.0}).expand({5, 3, 2});
  const Tensor labels = tensor({0, 1, 0}).expand({5, 3});
  for (const Tensor& output : {logits, logits.transpose()}) {
    const auto [loss, accuracy] = score_of(output, labels, default_loss);
    CHECK_THAT(loss, WithinRel((2 * std::log(4.0 / 3) + std::log(4.0)) / 3, 1e-6));
    CHECK_THAT(accuracy, WithinRel(2.0 / 3, 1e-12));
  }
  CHECK_THROWS_WITH(default_loss(logits.slice(1, 0, 2), labels.slice(1, 0, 2)),
                    mentions("[5, 2, 2] could be"));
  CHECK_THROWS_WITH(sequence_loss(logits.transpose(), labels), mentions("[5, 2, 3] and [5, 3]"));
}

TEST_CASE("the default loss takes values over time, and broadcasts none") {
  const Tensor values = arange(9).reshape({1, 3, 3}).to(DType::f64);
  CHECK_THAT(default_loss(values, zeros_like(values)).item(), WithinRel(204.0 / 9, 1e-12));
  CHECK(default_loss(values.slice(2, 0, 1), zeros({1, 3})).item() == (0 + 9 + 36) / 3.0);
  CHECK_THROWS_WITH(default_loss(values, zeros({1, 3})), mentions("[1, 3, 3]"));
}

TEST_CASE("fit trains and scores a model of sequences") {
  manual_seed(1);
  const Tensor labels = randint(0, 4, {20, 6});
  const Dataset data(one_hot(labels, 4, DType::f32), labels);
  nn::Linear model(eye(4));
  optim::Sgd optimizer(model.parameters());
  CHECK(fit(model, optimizer, data, {.validation = data}).kept.validation.accuracy == 1);
}

TEST_CASE("a probability is read against one half, and a column of labels as a row") {
  const Tensor labels = tensor({0, 0, 1, 1});
  const Tensor probabilities = tensor({0.1, 0.4, 0.9, 0.3});
  const auto log_loss = [](const Tensor& p, const Tensor& t) { return binary_cross_entropy(p, t); };
  CHECK(score_of(probabilities, labels, log_loss).accuracy == 0.75);
  const auto clamped = [&](const Tensor& p, const Tensor& t) {
    return log_loss(clamp(p, 0.01, 0.99), t);
  };
  CHECK(score_of(probabilities, labels, clamped).accuracy == 0.75);
  CHECK(score_of(probabilities.unsqueeze(1), labels, squared_error).accuracy == 0.75);

  const auto of_column = [](const Tensor& y, const Tensor& t) {
    return cross_entropy(y, t.flatten());
  };
  CHECK(score_of(one_hot(labels, 2, DType::f32), labels.unsqueeze(1), of_column).accuracy == 1);
}

TEST_CASE("whole numbers that are no classes have a loss, and no accuracy") {
  const Tensor ratings = cat({ones({200}, DType::i64), tensor({2, 5, 3})});
  const Score score = score_of(ratings.unsqueeze(1) + 0.5, ratings, squared_error);
  CHECK(score.loss == 0.25);
  CHECK(std::isnan(score.accuracy));

  const auto from_one = [](const Tensor& y, const Tensor& t) { return cross_entropy(y, t - 1); };
  CHECK(std::isnan(score_of(one_hot(ratings - 1, 5, DType::f32), ratings, from_one).accuracy));
}
