#include "optim/runs.hpp"

namespace gradus::testing {
namespace {

void minimize(optim::Optimizer& optimizer, Index steps, const std::function<Tensor()>& function) {
  for (Index step = 0; step < steps; ++step) {
    optimizer.step([&] {
      optimizer.zero_grad();
      Tensor loss = function();
      loss.backward();
      return loss;
    });
  }
}

Tensor rosenbrock(const Tensor& x) {
  return square(1 - x[0]) + 100 * square(x[1] - square(x[0]));
}

// Each direction comes from differences of gradients, which magnify their rounding.
TEST_CASE("L-BFGS follows PyTorch on a softmax regression") {
  const TensorMap fixture = read_fixture("lbfgs");
  const TensorMap paths = under_prefix("path ", fixture);
  REQUIRE_FALSE(paths.empty());
  for_each_isa_and_dtype([&](DType dtype) {
    const Tensor inputs = fixture.at("inputs").to(dtype);
    for (const auto& entry : paths) {
      const Tensor x = parameter(fixture.at("start").to(dtype));
      const auto optimizer = optim::make(entry.first, {x});
      for (Index step = 0; step < entry.second.size(0); ++step) {
        minimize(*optimizer, 1, [&] {
          return cross_entropy(linear(inputs, x), fixture.at("labels")) + 0.01 * square(x).sum();
        });
        CAPTURE(entry.first, step);
        CHECK(relative_error(x, entry.second[step]) <= 25 * rounding_bound(dtype));
      }
    }
  });
}

TEST_CASE("L-BFGS finds the minimum of Rosenbrock's function, and stays there") {
  const Tensor x = parameter(tensor({-1.2, 1.0}, DType::f64));
  optim::Lbfgs optimizer({x}, {.tolerance_change = 1e-16, .strong_wolfe = true});
  minimize(optimizer, 10, [&] { return rosenbrock(x); });
  CHECK(relative_error(x, ones({2})) < 1e-6);
}

TEST_CASE("the line search backs away from a loss that is not finite") {
  const Tensor x = parameter(full({1}, 3, DType::f64));
  optim::Lbfgs optimizer({x}, {.lr = 50, .max_eval = 200, .strong_wolfe = true});
  minimize(optimizer, 3, [&] { return (x - log(x)).sum(); });
  CHECK_THAT(x.item(), WithinAbs(1, 1e-4));
}

TEST_CASE("L-BFGS leaves alone what has no gradient") {
  const Tensor x = parameter(zeros({2}, DType::f64));
  const Tensor idle = parameter(full({3}, 0.1));
  optim::Lbfgs optimizer({idle, x});
  minimize(optimizer, 2, [&] { return square(x - 2).sum(); });
  CHECK(relative_error(x, full({2}, 2)) < 1e-12);
  CHECK(equal(idle, full({3}, 0.1)));
}

TEST_CASE("L-BFGS continues from a saved state with the same bits") {
  const std::string rule =
      GENERATE("lbfgs:lr=0.1,max_iter=3,history_size=4", "lbfgs:max_iter=3,strong_wolfe=1");
  const Index stop = GENERATE(0, 1, 3);
  const Tensor x = parameter(tensor({-1.2, 1.0}));
  const auto optimizer = optim::make(rule, {x});
  minimize(*optimizer, stop, [&] { return rosenbrock(x); });
  const Tensor copy = parameter(x);
  const auto resumed = optim::make(rule, {copy});
  resumed->load_state_dict(optimizer->state_dict());
  minimize(*optimizer, 2, [&] { return rosenbrock(x); });
  minimize(*resumed, 2, [&] { return rosenbrock(copy); });
  CHECK(equal(copy, x));
}

TEST_CASE("L-BFGS needs a closure, has one group, and is no element-wise rule") {
  optim::Lbfgs optimizer({parameter(ones({1}))});
  CHECK_THROWS_WITH(optimizer.step(), mentions("step(closure)"));
  CHECK_THROWS_WITH(optimizer.add_group({parameter(ones({1}))}, ""), mentions("one group"));
  CHECK_THROWS_WITH(optim::make_rule("lbfgs"), mentions("not an element-wise rule"));
}

}  // namespace
}  // namespace gradus::testing
