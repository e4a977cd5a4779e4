#include <cmath>

#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

// Every input is 1 and every target is `target`.
Dataset constant_data(double target, Index count = 4) {
  return {ones({count, 1}), full({count}, target)};
}

// y = w x, from w = 0. On constant data the loss is (w - target)², so each step of SGD at the rate
// 1/4 halves the distance to the target.
struct Line {
  explicit Line(double lr = 0.25) : optimizer(model.parameters(), {.lr = lr}) {}

  FitResult fit_to(double target, const FitOptions& options) {
    return fit(model, optimizer, constant_data(target), options);
  }
  double w() const { return model.weight.item(); }

  nn::Linear model{zeros({1, 1}, DType::f64)};
  optim::Sgd optimizer;
};

nn::Sequential seeded_model(const char* layers) {
  manual_seed(1);
  nn::Sequential model = nn::make(layers, {3}, 2);
  model.to(DType::f64);
  return model;
}

// The label is the sign of the first feature.
Dataset signs(Index count) {
  manual_seed(2);
  const Tensor inputs = randn({count, 3});
  return {inputs, inputs.select(1, 0) > 0};
}

}  // namespace

TEST_CASE("evaluate averages over samples, not over batches") {
  // 128 samples that are right with probability 3/4, and then 2 that are wrong.
  const Tensor logits = tensor({std::log(3.0), 0.0}).expand({130, 2});
  nn::Sequential identity;
  const Score score = evaluate(identity, {logits, arange(130) >= 128});
  CHECK(score.accuracy == 128.0 / 130);
  CHECK_THAT(score.loss, WithinRel((128 * std::log(4.0 / 3) + 2 * std::log(4.0)) / 130, 1e-6));
}

TEST_CASE("evaluate scores values by their squared error, and one logit by its sign") {
  nn::Sequential identity;
  const Tensor outputs = tensor({-1.0, 2.0, 3.0, 4.0}).unsqueeze(1);
  const Score values = evaluate(identity, {outputs, ones({4})});
  CHECK(values.loss == (4 + 1 + 4 + 9) / 4.0);
  CHECK(std::isnan(values.accuracy));

  const auto binary_loss = [](const Tensor& output, const Tensor& labels) {
    return binary_cross_entropy_with_logits(output.squeeze(1), labels.to(DType::f32));
  };
  CHECK(evaluate(identity, {outputs, tensor({0, 1, 1, 0})}, binary_loss).accuracy == 0.75);
  CHECK_THROWS_WITH(evaluate(identity, constant_data(1, 0)), mentions("no samples"));
}

TEST_CASE("evaluate and predict leave the model and the random numbers as they were") {
  nn::Sequential model = seeded_model("linear:4 batchnorm dropout linear");
  const Dataset data = signs(300);
  const TensorMap before = snapshot_tensors(model.state_dict());
  const Index drawn = random_state().streams_drawn;
  CHECK(evaluate(model, data).loss == evaluate(model, data).loss);
  CHECK_FALSE(predict(model, data).requires_grad());
  CHECK(identical(model.state_dict(), before));
  CHECK(random_state().streams_drawn == drawn);
  CHECK(model[2].is_training());
}

TEST_CASE("predict keeps the order of the samples") {
  nn::Sequential identity;
  const Tensor inputs = randn({300, 2});
  CHECK(equal(predict(identity, {inputs, arange(300)}), inputs));
}

TEST_CASE("fit reports each step and each epoch") {
  Line line;
  std::vector<Numbers> steps;
  std::vector<std::size_t> epochs;
  FitOptions options{.epochs = 2, .batch_size = 2, .test = constant_data(0)};
  options.on_step = [&](const StepReport& r) {
    steps.push_back({static_cast<double>(r.step), static_cast<double>(r.epoch), r.loss, r.lr});
    return r.total_steps == 4;
  };
  options.on_epoch = [&](const std::vector<EpochReport>& history) {
    epochs.push_back(history.size());
    return true;
  };
  const FitResult result = line.fit_to(16, options);  // w is 0, 8, 12, 14, 15

  CHECK(steps == std::vector<Numbers>{
                     {1, 1, 256, 0.25}, {2, 1, 64, 0.25}, {3, 2, 16, 0.25}, {4, 2, 4, 0.25}});
  CHECK(epochs == std::vector<std::size_t>{1, 2});
  CHECK(result.end == FitEnd::all_epochs);
  CHECK(result.history.at(0).train_loss == (256 + 64) / 2.0);
  CHECK(result.history.at(0).test.loss == 12 * 12);
  CHECK(std::isnan(result.history.at(0).validation.loss));
  CHECK(result.kept.epoch == 2);
  CHECK(line.w() == 15);
}

TEST_CASE("fit is the plain loop") {
  const Dataset data = signs(50);
  const char* layers = "linear:8 batchnorm relu dropout:0.2 linear";
  nn::Sequential fitted = seeded_model(layers);
  optim::Adam fitted_optimizer(fitted.parameters());
  fitted.eval();
  fit(fitted, fitted_optimizer, data,
      {.epochs = 3, .batch_size = 16, .seed = 0, .schedule = "cosine"});

  nn::Sequential model = seeded_model(layers);
  optim::Adam optimizer(model.parameters());
  optim::Scheduler scheduler(optimizer, "cosine", {3, 4});
  for (Index epoch = 0; epoch < 3; ++epoch) {
    for (const Batch& batch : Batches(data, {.size = 16, .epoch = epoch, .dtype = DType::f64})) {
      optimizer.zero_grad();
      cross_entropy(model(batch.inputs), batch.targets).backward();
      optimizer.step();
      scheduler.step();
    }
  }
  CHECK(identical(fitted.state_dict(), model.state_dict()));
}

TEST_CASE("fit learns, with a rule and with L-BFGS") {
  nn::Sequential model = seeded_model("linear");
  const auto optimizer = optim::make(GENERATE("adam:lr=0.1", "lbfgs"), model.parameters());
  const Dataset data = signs(100);
  fit(model, *optimizer, data, {.epochs = 50});
  CHECK(evaluate(model, data).accuracy >= 0.95);
}

TEST_CASE("a callback stops the run") {
  Line line;
  FitOptions options{.epochs = 10, .batch_size = 2};
  SECTION("after a step") {
    options.on_step = [](const StepReport& report) { return report.step < 2; };
  }
  SECTION("after an epoch") {
    options.on_epoch = [](const std::vector<EpochReport>&) { return false; };
  }
  const FitResult result = line.fit_to(16, options);
  CHECK(result.end == FitEnd::callback);
  CHECK(result.history.size() == 1);
  CHECK(line.w() == 12);
}

TEST_CASE("max_steps ends the run within an epoch, and alters no schedule") {
  Line line;
  const FitResult result =
      line.fit_to(16, {.epochs = 2, .batch_size = 2, .schedule = "cosine", .max_steps = 3});
  CHECK(result.end == FitEnd::max_steps);
  CHECK(result.history.size() == 2);
  CHECK(result.kept.step == 3);
  CHECK_THAT(result.kept.lr, WithinRel(0.25 / 2, 1e-12));  // halfway through four steps

  Line untrained;
  CHECK(untrained.fit_to(16, {.test = constant_data(3), .max_steps = 0}).kept.test.loss == 9);
}

TEST_CASE("early stopping keeps the best weights by the validation loss alone") {
  Line line;  // w is 8, 12, 14, 15, ...
  const FitResult result = line.fit_to(
      16,
      {.epochs = 100, .validation = constant_data(12), .test = constant_data(16), .patience = 3});
  CHECK(result.end == FitEnd::no_improvement);
  CHECK(result.history.size() == 5);
  CHECK(result.kept.epoch == 2);
  CHECK(line.w() == 12);
}

TEST_CASE("early stopping keeps the best weights when the epochs run out, too") {
  Line line;
  const double best = GENERATE(12, 14);
  line.fit_to(16, {.epochs = 3, .validation = constant_data(best), .patience = 5});
  CHECK(line.w() == best);
}

TEST_CASE("the plateau schedule follows the validation loss") {
  Line line;
  const FitResult result = line.fit_to(
      16,
      {.epochs = 4, .schedule = "plateau:patience=0,factor=0.5", .validation = constant_data(12)});
  CHECK(result.history.at(2).lr == 0.25);
  CHECK(result.history.at(3).lr == 0.125);
}

TEST_CASE("a schedule is text of any kind, or a function of the steps taken") {
  const auto rates_with = [](const optim::Schedule& schedule) {
    Numbers rates;
    const FitResult result = Line().fit_to(16, {.epochs = 3, .schedule = schedule});
    for (const EpochReport& report : result.history) {
      rates.push_back(report.lr);
    }
    return rates;
  };
  CHECK(rates_with([](Index steps) { return 3 - steps; }) == Numbers{0.75, 0.5, 0.25});
  const std::string halving = "exponential:gamma=0.5";
  CHECK(rates_with(halving) == Numbers{0.25, 0.125, 0.0625});
  CHECK(rates_with(std::string_view(halving)) == Numbers{0.25, 0.125, 0.0625});
  CHECK_THROWS_WITH(rates_with([](Index steps) { return 1 - steps; }), mentions("factor"));

  FitOptions options{.schedule = "cosine"};
  options.schedule += ":warmup=2";
  CHECK(options.schedule == "cosine:warmup=2");
}

TEST_CASE("micro-batches of unequal size add up to the whole batch") {
  const Dataset data = signs(23);
  const auto trained = [&](Index parts) {
    nn::Sequential model = seeded_model("linear:4 tanh linear");
    optim::Sgd optimizer(model.parameters(), {.lr = 0.5});
    const double loss =
        fit(model, optimizer, data, {.epochs = 3, .micro_batches = parts}).kept.train_loss;
    return cat({optim::parameters_to_vector(model.parameters()), full({1}, loss, DType::f64)});
  };
  CHECK(allclose(trained(GENERATE(2, 5, 100)), trained(1), 1e-12, 1e-14));
}

TEST_CASE("fit never gives batch-norm a single sample") {
  nn::Sequential model = seeded_model("linear:4 batchnorm linear");
  optim::Sgd optimizer(model.parameters());
  const Index parts = GENERATE(1, 100);
  CHECK(fit(model, optimizer, signs(9), {.batch_size = 4, .micro_batches = parts}).kept.step == 2);
}

TEST_CASE("gradients are clipped before the step") {
  const auto weights_after = [](const FitOptions& options) {
    nn::Linear model(zeros({1, 2}, DType::f64));
    optim::Sgd optimizer(model.parameters(), {.lr = 1});
    fit(model, optimizer, {tensor({3.0, 4.0}).unsqueeze(0), ones({1})}, options);
    return model.weight.flatten();
  };
  CHECK(numbers(weights_after({})) == Numbers{6, 8});
  CHECK(numbers(weights_after({.clip_value = 7})) == Numbers{6, 7});
  CHECK(allclose(weights_after({.clip_norm = 5}), tensor({3.0, 4.0}), 1e-6));
}

TEST_CASE("a loss that is not finite stops the run, and the checkpoint stays good") {
  const ScratchFolder folder;
  const double poison = GENERATE(NAN, INFINITY);
  int calls = 0;
  FitOptions options{.epochs = 5, .batch_size = 2, .checkpoint = folder.file("checkpoint")};
  options.loss = [&](const Tensor& output, const Tensor& target) {
    return default_loss(output, target) * (++calls == 4 ? poison : 1);
  };
  Line line;
  CHECK_THROWS_WITH(line.fit_to(16, options), mentions("diverged at step 4, in epoch 2"));
  CHECK(line.w() == 14);
  CHECK(load_tensors(options.checkpoint).at("model.weight").item() == 12);
}

TEST_CASE("weights that overflow in the last step are never saved or returned") {
  const ScratchFolder folder;
  Line line(1e308);
  const std::string checkpoint = GENERATE(true, false) ? folder.file("checkpoint") : "";
  CHECK_THROWS_AS(line.fit_to(16, {.checkpoint = checkpoint}), Diverged);
  CHECK(folder.names().empty());
}

TEST_CASE("wrong options are named before any step") {
  const std::vector<std::pair<FitOptions, std::string>> cases{
      {{.epochs = 0}, "epochs"},
      {{.batch_size = 0}, "batch size"},
      {{.schedule = "cosin"}, "'cosine'"},
      {{.validation = constant_data(1, 0)}, "validation set is empty"},
      {{.test = constant_data(1, 0)}, "test set is empty"},
      {{.metrics = {{"mse", default_loss}}}, "metrics need a validation"},
      {{.scoring_batch_size = 0}, "scoring_batch_size"},
      {{.patience = 2}, "validation set"},
      {{.validation = constant_data(1), .monitor = {"loss", Monitor::highest}}, "a patience"},
      {{.validation = constant_data(1), .patience = 1, .monitor = {"f1", Monitor::highest}},
       "one of loss, accuracy, but it is 'f1'"},
      {{.validation = constant_data(1), .patience = 1, .monitor = {"accuracy", Monitor::highest}},
       "names no labels"},
      {{.micro_batches = 0}, "micro_batches"},
      {{.clip_norm = -1}, "-1"},
      {{.max_steps = -1}, "max_steps"},
      {{.checkpoint = "no-such-folder/checkpoint"}, "no-such-folder"},
      {{.resume = true}, "checkpoint"},
  };
  for (const auto& [options, message] : cases) {
    Line line;
    CHECK_THROWS_WITH(line.fit_to(16, options), mentions(message));
    CHECK(line.w() == 0);
  }
}

TEST_CASE("fit checks its optimizer, and hands it back with its own rate") {
  const Dataset data(randn({8, 2}), randint(0, 3, {8}));
  nn::Linear model(2, 3);
  optim::Sgd stranger(nn::Linear(2, 3).parameters());
  CHECK_THROWS_WITH(fit(model, stranger, data), mentions("gets a gradient"));

  optim::Sgd optimizer(model.parameters(), {.lr = 0.25});
  fit(model, optimizer, data, {.epochs = 2, .schedule = "cosine"});
  CHECK(optimizer.lr() == 0.25);
}

TEST_CASE("an infinite buffer is no divergence") {
  struct Masked : nn::Module {
    nn::Linear layer = register_module("layer", nn::Linear(2, 3));
    Tensor mask = register_buffer("mask", log(tensor({1.0, 1.0, 0.0})));

    Tensor forward(const Tensor& x) override { return layer(x) + mask; }
  } model;
  optim::Sgd optimizer(model.parameters());
  CHECK(fit(model, optimizer, Dataset(randn({8, 2}), randint(0, 2, {8}))).end ==
        FitEnd::all_epochs);
}

TEST_CASE("held-out data that cannot be scored is refused before any step") {
  nn::Sequential model = seeded_model("linear");
  optim::Sgd optimizer(model.parameters());
  const Dataset third_class(zeros({300, 3}), 2 * (arange(300) == 200));
  CHECK_THROWS_WITH(fit(model, optimizer, signs(8), {.validation = third_class}),
                    mentions("label"));
  CHECK_THROWS_WITH(fit(model, optimizer, signs(8), {.test = constant_data(1)}),
                    mentions("last size"));
  CHECK(optimizer.steps_taken() == 0);
}

TEST_CASE("a gradient that cannot be clipped stops the run before the step") {
  const auto kinked = [](const Tensor& output, const Tensor& /*target*/) {
    return sqrt(output).sum();
  };
  Line line;
  CHECK_THROWS_WITH(line.fit_to(1, {.loss = kinked, .clip_norm = 1}), mentions("gradient's norm"));
  CHECK(line.w() == 0);
}
