// Groups with different rules, the extras, and averaged weights.
#include "optim/runs.hpp"

namespace gradus::testing {

template <class Scalar>
struct OwnYogi {
  static constexpr auto name = "yogi";
  static constexpr auto summary = "a user's rule that has a built-in name";
  static constexpr auto slots = optim::slot_names();

  Scalar lr = 7;

  void declare(auto& option) { option("lr", lr, range::non_negative, "learning rate"); }

  auto update(optim::Step<Scalar> /*step*/) const {
    return [*this](auto& x, auto g) { x = x - lr * g; };
  }
};

namespace {

TEST_CASE("each group follows its own rule, under one schedule") {
  manual_seed(1);
  const Tensor start = randn({3, 4});
  const Tensor gradients = randn({5, 3, 4});
  const std::vector<Tensor> x{parameter(start), parameter(start), parameter(start)};
  optim::Combined optimizer(optim::make("muon:lr=0.5", {x[0]}));
  optimizer.add_group({x[1]}, "adamw:lr=0.25");
  optimizer.add_group({x[2]}, "momentum=0.5");
  optimizer.set_lr_factor(0.5);
  for (Index t = 0; t < gradients.size(0); ++t) {
    std::ranges::for_each(x, [&](const Tensor& one) { one.set_grad(gradients[t]); });
    optimizer.step();
  }
  CHECK(equal(x[0], path_of("muon:lr=0.25", start, gradients)[-1]));
  CHECK(equal(x[1], path_of("adamw:lr=0.125", start, gradients)[-1]));
  CHECK(equal(x[2], path_of("muon:lr=0.25,momentum=0.5", start, gradients)[-1]));
  CHECK_THAT(optimizer.describe(1), mentions("adamw:lr=0.25"));
  CHECK_THROWS_WITH(optimizer.add_group({x[1]}, "sgd"), mentions("already in another group"));
  CHECK_THROWS_WITH(optimizer.add_group({parameter(start)}, "lbfgs"), mentions("one vector"));
  CHECK_THROWS_WITH(optim::Sgd({x[0]}).add_group({x[1]}, "adam:lr=1"), mentions("Combined"));
}

TEST_CASE("eval puts the average in, and the next step goes on from the trained weights") {
  const Tensor x = parameter(zeros({1}));
  const auto optimizer = optim::make("sgd:lr=1,ema=0.5", {x});
  take_steps(*optimizer, x, ones({2, 1}));
  REQUIRE(optimizer->eval());
  CHECK(x.item() == -1.5);
  CHECK(take_steps(*optimizer, x, ones({1, 1})).item() == -3);
  CHECK_FALSE(optim::Sgd({x}).eval());
}

// A small network with batch-norm and dropout, and its optimizer.
struct Trainee {
  explicit Trainee(const std::string& text) {
    manual_seed(1);
    inputs = randn({24, 5});
    labels = randint(0, 3, {24});
    model = nn::make("linear:6 batchnorm tanh dropout:0.3 linear", {5}, 3);
    optimizer = optim::make(text, model);
  }

  TensorMap after(const FitOptions& options) {
    fit(model, *optimizer, {inputs, labels}, options);
    return snapshot_tensors(model.state_dict());
  }

  Tensor inputs, labels;
  nn::Sequential model;
  std::unique_ptr<optim::Optimizer> optimizer;
};

struct CountingProbe : optim::Probe {
  void before_step() override { ++calls; }

  int calls = 0;
};

TEST_CASE("a second evaluation moves no statistics, draws no new masks and runs no probes") {
  const std::string text = GENERATE("sgd:sam=0.5", "sophia", "newton:max_iter=2");
  CountingProbe probe;
  const TensorMap twice = Trainee(text).after({.batch_size = 24, .probes = {&probe}});
  const double next_number = rand({1}).item();
  const TensorMap once = Trainee("sgd").after({.batch_size = 24});
  CAPTURE(text);
  CHECK(rand({1}).item() == next_number);
  CHECK(probe.calls == 1);
  CHECK(equal(twice.at("1.running_mean"), once.at("1.running_mean")));
  CHECK(equal(twice.at("1.num_batches_tracked"), once.at("1.num_batches_tracked")));
  CHECK_FALSE(equal(twice.at("0.weight"), once.at("0.weight")));
}

TEST_CASE("scoring the average each epoch changes no bit of a run") {
  const std::string text = GENERATE("schedule-free-adamw:lr=0.05", "adam:lr=0.05,ema=0.9");
  Trainee scored(text);
  const TensorMap fitted = scored.after({.epochs = 3,
                                         .batch_size = 24,
                                         .shuffle = false,
                                         .test = Dataset(scored.inputs, scored.labels)});

  Trainee plain(text);
  for (int epoch = 0; epoch < 3; ++epoch) {
    step_on(*plain.optimizer,
            [&] { return cross_entropy(plain.model(plain.inputs), plain.labels); });
  }
  REQUIRE(plain.optimizer->eval());
  CAPTURE(text);
  CHECK(equal(fitted.at("0.weight"), plain.model.state_dict().at("0.weight")));

  // The statistics are those of the averaged weights.
  const Tensor hidden = linear(plain.inputs, fitted.at("0.weight"), fitted.at("0.bias"));
  CHECK(relative_error(fitted.at("1.running_mean"), hidden.mean(0)) < 1e-5);
}

TEST_CASE("the weights that were scored are those that a callback sees, and that stay") {
  Trainee trainee(GENERATE("adam:lr=0.2,ema=0.9", "schedule-free-sgd"));
  const Dataset others(randn({24, 5}), randint(0, 3, {24}));
  const auto loss_now = [&] { return evaluate(trainee.model, others).loss; };
  const Dataset train(trainee.inputs, trainee.labels);
  FitOptions options{.epochs = 40, .validation = others};
  SECTION("when the callback ends the run") {
    options.on_epoch = [&](const std::vector<EpochReport>& history) {
      CHECK(loss_now() == history.back().validation.loss);
      return history.size() < 5;
    };
    const FitResult result = fit(trainee.model, *trainee.optimizer, train, options);
    CHECK(loss_now() == result.history.back().validation.loss);
  }
  SECTION("when the best epoch is kept, even after eval") {
    options.patience = 8;
    const FitResult result = fit(trainee.model, *trainee.optimizer, train, options);
    REQUIRE(result.kept.epoch < result.history.back().epoch);
    trainee.optimizer->eval();
    CHECK(loss_now() == result.kept.validation.loss);
  }
}

TEST_CASE("no average moves a frozen parameter") {
  Trainee trainee(GENERATE("adam:lr=0.1,ema=0.9,lookahead=2", "schedule-free-sgd"));
  const Tensor before = trainee.after({.epochs = 3}).at("0.weight");
  trainee.model.parameters()[0].requires_grad_(false);
  CHECK(equal(trainee.after({.epochs = 3}).at("0.weight"), before));
}

TEST_CASE("a misspelt extra is set right") {
  CHECK_THROWS_WITH(optim::make_sample("adam:lookahed=5"), mentions("nearest is 'lookahead'"));
}

TEST_CASE("a registered rule replaces a built-in one of the same name") {
  const std::size_t count = optim::optimizer_help().size();
  optim::register_rule<OwnYogi>();
  CHECK(optim::make_sample("yogi")->describe() == "yogi:lr=7");
  CHECK(optim::optimizer_help().size() == count);
  optim::register_optimizer<optim::Yogi>();
  CHECK(optim::make_sample("yogi")->lr() == optim::Yogi::Options().lr.value);
}

}  // namespace
}  // namespace gradus::testing
