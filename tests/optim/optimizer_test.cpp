// What all optimizers share: parameters, groups, options, saved state, clipping and projection.
#include "optim/runs.hpp"

namespace gradus::testing {
namespace {

using Numbers = std::vector<double>;

void check_same_tensors(const TensorMap& actual, const TensorMap& expected) {
  REQUIRE(actual.size() == expected.size());
  for (const auto& entry : expected) {
    CAPTURE(entry.first);
    CHECK(relative_error(actual.at(entry.first), entry.second) == 0);
  }
}

Tensor with_gradient(const Tensor& gradient) {
  Tensor x = parameter(zeros_like(gradient));
  x.set_grad(gradient);
  return x;
}

TEST_CASE("equal tensors with equal gradients move equally, and a repeated one moves once") {
  manual_seed(1);
  const Tensor gradients = randn({12, 3});
  for (const std::string& rule : elementwise_rules()) {
    const Tensor first = parameter(ones({3}));
    const Tensor second = parameter(ones({3}));
    const auto optimizer = optim::make(rule, {first, second, first}, usual_length);
    for (const Tensor& gradient : split(gradients, 1)) {
      second.set_grad(gradient[0]);
      take_steps(*optimizer, first, gradient);
    }
    const Tensor alone = path_of(rule, ones({3}), gradients)[-1];
    CAPTURE(rule);
    CHECK(equal(first, alone));
    CHECK(equal(second, alone));
  }
}

TEST_CASE("a weight that two layers share is updated once, by both gradients") {
  const Tensor weight = parameter(full({1, 1}, 3));
  nn::Sequential model{nn::Linear(weight), nn::Linear(weight)};
  optim::Sgd optimizer(model.parameters(), {.lr = 0.25});
  model(ones({1, 1})).sum().backward();
  optimizer.step();
  CHECK(weight.item() == 3 - 0.25 * 6);
}

TEST_CASE("a parameter with no gradient stays as it is, and so does its state") {
  for (const std::string& rule : elementwise_rules()) {
    const Tensor busy = parameter(ones({2}));
    const Tensor idle = parameter(ones({2}));
    const auto optimizer = optim::make(rule, {busy, idle}, usual_length, {{"weight_decay", 0.1}});
    const Tensor before = take_steps(*optimizer, idle, ones({2, 2}))[-1];
    const TensorMap state = snapshot_tensors(under_prefix("rule.1.", optimizer->state_dict()));
    optimizer->zero_grad();
    take_steps(*optimizer, busy, ones({3, 2}));
    CAPTURE(rule);
    CHECK(equal(idle, before));
    CHECK(optimizer->state_dict().at("rule.t").to_vector<double>() == Numbers{3, 2});
    check_same_tensors(under_prefix("rule.1.", optimizer->state_dict()), state);
  }
}

TEST_CASE("the first Adam step of a layer unfrozen at step 5000 has the size lr") {
  const Tensor weight = parameter(ones({1, 1}));
  const Tensor other = parameter(ones({1}));
  nn::Linear layer(weight);
  optim::Adam optimizer({weight, other}, {.lr = 0.25});
  layer.freeze();
  for (int step = 0; step <= 5000; ++step) {
    if (step == 5000) {
      REQUIRE(weight.item() == 1);
      layer.unfreeze();
    }
    optimizer.zero_grad();
    (layer(full({1}, 7)) + other).sum().backward();
    optimizer.step();
  }
  CHECK_THAT(weight.item(), WithinAbs(0.75, 1e-6));
}

TEST_CASE("gradients add up until zero_grad, and a step leaves them as they are") {
  const Tensor x = parameter(ones({1}));
  optim::Sgd optimizer({x}, {.lr = 0.5, .momentum = 0.5, .weight_decay = 1});
  (2 * x).sum().backward();
  (3 * x).sum().backward();
  optimizer.step();
  CHECK(x.item() == 1 - 0.5 * (5 + 1));
  CHECK(x.grad().item() == 5);
  optimizer.zero_grad();
  CHECK_FALSE(x.grad().defined());
}

TEST_CASE("every optimizer takes a closure, and returns the loss from before the step") {
  for (const HelpEntry& rule : optim::optimizer_help()) {
    const Tensor x = parameter(full({1}, 3));
    const auto optimizer = optim::make(rule.name, {x}, usual_length);
    const auto bowl = [&] { return square(x).sum(); };
    CAPTURE(rule.name);
    CHECK(step_on(*optimizer, bowl).item() == 9);
    step_on(*optimizer, bowl);  // some rules' first step only fills their state
    CHECK(x.item() < 3);
    CHECK(optimizer->steps_taken() == 2);
  }
}

TEST_CASE("a step between forward and backward is an error") {
  const Tensor x = with_gradient(ones({2}));
  const Tensor loss = square(x).sum();
  optim::Sgd({x}).step();
  CHECK_THROWS_AS(loss.backward(), Error);
}

TEST_CASE("parameters may have any strides, no axes or no elements") {
  manual_seed(1);
  for (const Shape& shape :
       {Shape{}, Shape{0, 3}, Shape{4, 3, 5}, Shape{9, 2}, Shape{2, 3, 2, 3}}) {
    for (int draw = 0; draw < 5; ++draw) {
      const Tensor start = randn(shape);
      const Tensor gradients = randn(shape.with_inserted(0, 4));
      const Tensor x = with_random_strides(start).requires_grad_();
      optim::Adam optimizer({x});
      const Tensor path = take_steps(optimizer, x, with_random_strides(gradients));
      CAPTURE(shape, x.strides());
      CHECK(relative_error(path, path_of("adam", start, gradients)) <= rounding_bound(DType::f32));
    }
  }
}

TEST_CASE("each group has its own options") {
  const Tensor a = with_gradient(ones({1}));
  const Tensor b = with_gradient(ones({1}));
  const Tensor c = with_gradient(ones({1}, DType::f64));
  optim::Sgd optimizer({a}, {.lr = 1, .momentum = 0.5});
  optimizer.add_group({b}, "lr=2");
  optimizer.add_group({c}, optim::Sgd::Options{.lr = 4});
  optimizer.step();
  optimizer.set_lr(8, 1);
  optimizer.set_lr_factor(0.5);
  optimizer.step();
  CHECK(a.item() == -1 - 0.5 * 1.5);
  CHECK(b.item() == -2 - 4 * 1.5);
  CHECK(c.item() == -4 - 2);
  CHECK(optimizer.lr(1) == 4);
  CHECK_THAT(optimizer.describe(1), mentions("momentum=0.5"));

  CHECK_THROWS_WITH(optimizer.add_group({a}, ""), mentions("already in another group"));
  CHECK_THROWS_WITH(optimizer.add_group({with_gradient(ones({1}))}, "lr=-1"), mentions("lr"));
  CHECK_THROWS_WITH(optimizer.lr(3), mentions("no group 3"));
  CHECK(optimizer.group_count() == 3);
  CHECK(optimizer.parameters().size() == 3);
}

TEST_CASE("a wrong option is named, with its range or the nearest known name") {
  const std::vector<Tensor> x{parameter(ones({1}))};
  CHECK_THROWS_WITH(optim::make("adamm", x), mentions("'adamm'") && mentions("nearest is 'adam'"));
  CHECK_THROWS_WITH(optim::make("sgd:momentun=0.9", x),
                    mentions("'momentun'") && mentions("nearest is 'momentum'"));
  CHECK_THROWS_WITH(optim::make("adam:beta1=1", x), mentions("beta1") && mentions("[0, 1)"));
  CHECK_THROWS_WITH(optim::Adam(x, {.beta2 = 1}), mentions("beta2") && mentions("[0, 1)"));
  CHECK_THROWS_WITH(optim::Sgd(x, {.lr = std::nan("")}), mentions("lr") && mentions("nan"));
  CHECK_THROWS_WITH(optim::Sgd(x).set_lr(-1), mentions("lr") && mentions("-1"));
  CHECK_THROWS_WITH(optim::make("sgd:nesterov=1", x), mentions("momentum"));
  CHECK_THROWS_WITH(optim::make("sc-rmsprop:gamma=0", x), mentions("gamma") && mentions("(0, 1]"));
  CHECK_THROWS_WITH(optim::make("lpsgd:p_max=1.9", x, usual_length),
                    mentions("p_max") && mentions("[2, "));
  CHECK_THROWS_WITH(optim::make("lpsgdm", x), mentions("epochs"));
  CHECK_THROWS_WITH(optim::Lpsgd(x, {.epochs = 3}), mentions("steps_per_epoch"));
  for (const HelpEntry& rule : optim::optimizer_help()) {
    for (const char* rate : {"-0.1", "nan", "inf", "fast"}) {
      CHECK_THROWS_WITH(optim::make(rule.name + ":lr=" + rate, x, usual_length),
                        mentions("lr") && mentions("[0, ") && mentions(rate));
    }
  }
}

TEST_CASE("only floating leaves can be trained") {
  CHECK_THROWS_WITH(optim::make("sgd", {}), mentions("no parameters"));
  CHECK_THROWS_WITH(optim::make("sgd", {arange(2)}), mentions("i64"));
  CHECK_THROWS_WITH(optim::make("sgd", {2 * parameter(ones({1}))}), mentions("result of an op"));
}

TEST_CASE("an optimizer's description makes the same optimizer") {
  const TensorMap fixture = read_fixture("rules");
  const Tensor& start = fixture.at("start");
  const Tensor gradients = fixture.at("gradients").slice(0, 0, 12);
  for (const auto& entry : under_prefix("path ", fixture)) {
    const std::string text = optim::make(entry.first, {parameter(start)}, usual_length)->describe();
    CAPTURE(text);
    CHECK(equal(path_of(text, start, gradients, {}), path_of(entry.first, start, gradients)));
  }
}

TEST_CASE("a saved state continues with the same bits") {
  manual_seed(1);
  const Tensor gradients = randn({20, 4, 5});
  const Tensor idle = parameter(ones({2}));
  for (const std::string& rule : elementwise_rules()) {
    for (const Index stop : {1, 7}) {
      const Tensor x = parameter(randn({4, 5}));
      const auto optimizer = optim::make(rule, {x, idle}, usual_length);
      optimizer->set_lr(0.02);
      optimizer->set_lr_factor(0.5);
      take_steps(*optimizer, x, gradients.slice(0, 0, stop));

      const Tensor copy = parameter(x);
      const auto resumed = optim::make(rule, {copy, idle}, usual_length);
      resumed->load_state_dict(optimizer->state_dict());
      const Tensor unbroken = take_steps(*optimizer, x, gradients.slice(0, stop));
      CAPTURE(rule, stop);
      CHECK(equal(take_steps(*resumed, copy, gradients.slice(0, stop)), unbroken));
      check_same_tensors(resumed->state_dict(), optimizer->state_dict());
    }
  }
}

TEST_CASE("a state that does not fit is refused, and changes nothing") {
  const auto after_a_step = [](const char* rule, const Shape& shape) {
    auto optimizer = optim::make(rule, {with_gradient(ones(shape))});
    optimizer->step();
    return optimizer;
  };
  const auto adam = after_a_step("adam:lr=0.5", {3});
  const TensorMap before = snapshot_tensors(adam->state_dict());
  CHECK_THROWS_WITH(adam->load_state_dict(after_a_step("adam", {4})->state_dict()),
                    mentions("[4]"));
  CHECK_THROWS_WITH(adam->load_state_dict(after_a_step("rmsprop", {3})->state_dict()),
                    mentions("0.m"));
  CHECK_THROWS_AS(adam->load_state_dict({}), Error);
  TensorMap damaged = after_a_step("adam", {3})->state_dict();
  damaged.at("own.lr") = full({1}, -1, DType::f64);
  CHECK_THROWS_WITH(adam->load_state_dict(damaged), mentions("lr") && mentions("-1"));
  damaged = after_a_step("adam", {3})->state_dict();
  damaged.at("own.steps") = full({}, -1, DType::i64);
  CHECK_THROWS_WITH(adam->load_state_dict(damaged), mentions("steps") && mentions("-1"));
  check_same_tensors(adam->state_dict(), before);
}

TEST_CASE("clipping by norm scales all gradients together") {
  const Tensor a = with_gradient(tensor({3.0, -4.0}));
  const Tensor b = with_gradient(tensor({12.0}));
  const Tensor idle = parameter(ones({1}));
  CHECK(optim::clip_grad_norm({a, b, idle, a}, 20) == 13);
  CHECK(b.grad().item() == 12);
  CHECK(optim::clip_grad_norm({a, b, idle, a}, 6.5) == 13);
  CHECK(relative_error(a.grad(), tensor({1.5, -2.0})) < 1e-6);
  CHECK(relative_error(b.grad(), tensor({6.0})) < 1e-6);
  CHECK_FALSE(idle.grad().defined());
  CHECK_THROWS_WITH(optim::clip_grad_norm({a}, 0), mentions("positive"));
}

TEST_CASE("clipping by norm copes with gradients whose squares overflow") {
  const Tensor x = with_gradient(tensor({3e37, 4e37}));
  CHECK_THAT(optim::clip_grad_norm({x}, 0.1), WithinRel(5e37, 1e-6));
  CHECK(relative_error(x.grad(), tensor({0.06, 0.08}), 0) < 1e-6);
}

TEST_CASE("clipping by norm copes with the squares of doubles that overflow") {
  const Tensor x = with_gradient(tensor({3e200, 4e200}, DType::f64));
  CHECK_THAT(optim::clip_grad_norm({x}, 5), WithinRel(5e200, 1e-14));
  CHECK(relative_error(x.grad(), tensor({3.0, 4.0})) < 1e-14);
}

TEST_CASE("clipping by norm leaves gradients that are not finite as they are") {
  const double poison = GENERATE(INFINITY, NAN);
  const Tensor x = with_gradient(tensor({poison, 1.0}));
  CHECK_FALSE(std::isfinite(optim::clip_grad_norm({x}, 0.5)));
  CHECK(relative_error(x.grad(), tensor({poison, 1.0})) == 0);
}

TEST_CASE("gradients that backward computed as one value are clipped once each") {
  const Tensor a = parameter(ones({2}));
  const Tensor b = parameter(ones({2}));
  (a + b).sum().backward();
  CHECK(optim::clip_grad_norm({a, b}, 1) == 2);
  CHECK(relative_error(optim::gradients_to_vector({a, b}), full({4}, 0.5)) < 1e-6);
}

TEST_CASE("clipping by value and projection hold each element in its range") {
  const Tensor x = with_gradient(tensor({-5.0, 0.5, 5.0}));
  optim::clip_grad_value({x, parameter(ones({1}))}, 2);
  CHECK(x.grad().to_vector<double>() == Numbers{-2, 0.5, 2});
  optim::Sgd({x}, {.lr = 1}).step();
  optim::project_onto_box({x}, -1, 1.5);
  CHECK(x.to_vector<double>() == Numbers{1.5, -0.5, -1});
  CHECK(x.requires_grad());
  CHECK_THROWS_WITH(optim::project_onto_box({x}, 1, 0), mentions("1 and 0"));
}

TEST_CASE("parameters go to one row-major vector and back") {
  const Tensor a = tensor({1.0, 3.0, 2.0, 4.0}).reshape({2, 2}).transpose().requires_grad_();
  const Tensor b = with_gradient(tensor({7.0}));
  CHECK(optim::parameters_to_vector({a, b, a}).to_vector<double>() == Numbers{1, 2, 3, 4, 0});
  CHECK(optim::gradients_to_vector({a, b}).to_vector<double>() == Numbers{0, 0, 0, 0, 7});
  optim::vector_to_parameters(linspace(5, 9, 5), {a, b});
  CHECK(a.to_vector<double>() == Numbers{5, 6, 7, 8});
  CHECK(b.item() == 9);
  CHECK_THROWS_WITH(optim::vector_to_parameters(ones({4}), {a, b}), mentions("5 elements"));
}

}  // namespace
}  // namespace gradus::testing
