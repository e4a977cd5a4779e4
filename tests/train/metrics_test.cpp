// A user's metrics, and early stopping by them.
#include <cmath>

#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

// Of one logit a sample: the true positives, those called positive, and those that are.
Tensor counts(const Tensor& logits, const Tensor& targets) {
  const Tensor called = (logits > 0).to(targets.dtype());
  return stack({(called * targets).sum(), called.sum(), targets.sum()});
}

double f1_of(const Tensor& sums) {
  return 2 * sums[0].item() / (sums[1].item() + sums[2].item());
}

// Rows 0 to 149 are called positive, and rows 100 to 299 are.
Score score_with(const std::vector<Metric>& metrics, Index batch_size = 128) {
  nn::Sequential identity;
  const Dataset data(149.5 - arange(400),
                     ((arange(400) >= 100) & (arange(400) < 300)).to(DType::f32));
  return evaluate(identity, data, {.metrics = metrics, .batch_size = batch_size});
}

// y = w x, where w is 8, 12, 14, 15, 15.5, ... after each epoch. The metric is a function of w.
FitResult follow(const std::function<double(double w)>& metric, Monitor::Best best, double& w) {
  nn::Linear model(zeros({1, 1}, DType::f64));
  optim::Sgd optimizer(model.parameters(), {.lr = 0.25});
  const Dataset data(ones({4, 1}), full({4}, 16.0));
  const auto of_output = [&](const auto& y, const auto& /*t*/) { return metric(y.mean().item()); };
  FitResult result = fit(model, optimizer, data,
                         {.epochs = 20,
                          .metrics = {{"own", of_output}},
                          .validation = data,
                          .test = Dataset(-ones({4, 1}), zeros({4})),
                          .patience = 2,
                          .monitor = {"own", best}});
  w = model.weight.item();
  return result;
}

}  // namespace

TEST_CASE("a metric is that of the whole set, whatever the batches") {
  const auto f1 = [](const Tensor& y, const Tensor& t) { return f1_of(counts(y, t)); };
  const Score score = score_with({{"whole", f1}, {"summed", counts, f1_of}}, GENERATE(7, 128, 500));
  CHECK(score.metrics.size() == 2);
  CHECK(score.metrics.at("whole") == 2 * 50.0 / (150 + 200));
  CHECK(score.metrics.at("summed") == 2 * 50.0 / (150 + 200));
}

TEST_CASE("early stopping follows a metric up or down, and keeps its best weights") {
  const double sign = GENERATE(1, -1);
  double w = 0;
  const FitResult result = follow([&](double x) { return sign * std::abs(x - 14); },
                                  sign > 0 ? Monitor::lowest : Monitor::highest, w);
  CHECK(result.end == FitEnd::no_improvement);  // although the loss still falls
  CHECK(result.history.size() == 5);
  CHECK(w == 14);
  CHECK(result.history.at(0).validation.metrics.at("own") == sign * 6);
  CHECK(result.history.at(0).test.metrics.at("own") == sign * 22);
}

TEST_CASE("patience waits for a metric's first number, and no NaN beats one") {
  double w = 0;
  const FitResult result = follow([](double x) { return x == 15 ? 1 : NAN; }, Monitor::highest, w);
  CHECK(result.history.size() == 6);
  CHECK(w == 15);
}

TEST_CASE("early stopping can follow the accuracy") {
  // The weights move towards the labels, so the loss falls, while the accuracy is 1 throughout.
  nn::Linear model(eye(2));
  optim::Sgd optimizer(model.parameters(), {.lr = 0.1});
  const Dataset data(eye(2), arange(2));
  const FitResult result = fit(
      model, optimizer, data,
      {.epochs = 9, .validation = data, .patience = 2, .monitor = {"accuracy", Monitor::highest}});
  CHECK(result.history.size() == 3);
  CHECK(result.kept.epoch == 1);
}

TEST_CASE("a metric that cannot be worked out is named") {
  const auto outputs = [](const Tensor& y, const Tensor& /*t*/) { return y; };
  CHECK_THROWS_WITH(score_with({{"a", default_loss}, {"a", default_loss}}), mentions("called 'a'"));
  CHECK_THROWS_WITH(score_with({{"loss", default_loss}}), mentions("called 'loss'"));
  CHECK_THROWS_WITH(score_with({{"a", counts}}), mentions("'a' must give one number"));
  CHECK_THROWS_WITH(score_with({{"a", outputs, f1_of}}), mentions("'a' must give sums of one"));
}
