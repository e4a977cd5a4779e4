// The numbers of whole-tensor rules, and their passes over memory.
#include "optim/runs.hpp"

namespace gradus::testing {
namespace {

using optim::Value;

TEST_CASE("values compute what tensors do, whatever their layouts and sizes") {
  manual_seed(1);
  for_each_isa_and_dtype([](DType dtype) {
    for (const Shape& shape : {Shape{}, Shape{3, 5}, Shape{2, 257}, Shape{130, 70}}) {
      const Tensor a = with_random_strides(randn(shape).to(dtype));
      const Tensor b = with_random_strides(randn(shape).to(dtype));
      const Value kept = 2 * Value(a) - Value(b) / 4;
      const Value result =
          max(kept * kept, 0.5) / sqrt(abs(Value(b)) + 1) + if_positive(kept, tanh(kept), -1);
      const Tensor k = 2 * a - b / 4;
      const Tensor expected = maximum(k * k, 0.5) / sqrt(abs(b) + 1) + where(k > 0, tanh(k), -1);
      CAPTURE(shape);
      CHECK_THAT(dot(kept, kept).value, WithinRel(square(k.to(DType::f64)).sum().item(), 1e-6));
      CHECK(relative_error(result.tensor(), expected) <= rounding_bound(dtype));
      CHECK(relative_error(kept.tensor(), k) <= rounding_bound(dtype));
    }
  });
}

TEST_CASE("values refuse shapes that differ, and comparisons of tensors") {
  CHECK_THROWS_WITH(Value(ones({2, 3})) + Value(ones({3})), mentions("[2, 3]") && mentions("[3]"));
  CHECK_THROWS_WITH(Value(ones({2})) > 0, mentions("if_positive"));
  CHECK(sum(Value(ones({2, 3})) + 1).value == 12);
}

TEST_CASE("a symmetric product is the plain one") {
  manual_seed(1);
  for_each_isa_and_dtype([](DType dtype) {
    for (const Shape& shape : {Shape{1, 1}, Shape{5, 3}, Shape{67, 600}, Shape{150, 9}}) {
      const Tensor a = with_random_strides(randn(shape).to(dtype));
      CAPTURE(shape);
      CHECK(relative_error(optim::gram(Value(a)).tensor(), matmul(a, a.transpose())) <=
            rounding_bound(dtype));
    }
  });
}

// Its slots are given x, g and each other as they are.
struct Hoarder {
  static constexpr auto name = "hoarder";
  static constexpr auto slots = optim::slot_names("x_last", "g_last", "twin");

  Value lr = 1;

  void declare(auto& option) { option("lr", lr, range::non_negative, "learning rate"); }

  void update(const optim::TensorStep& /*step*/, Value& x, const Value& g, Value& x_last,
              Value& g_last, Value& twin) const {
    const Value step = lr * (g + 10 * g_last + 100 * twin) + 1000 * x_last;
    g_last = g;
    twin = g_last;
    x_last = x;
    x = x - step;
  }
};

// Its state has more axes than a vector does.
struct OuterProduct {
  static constexpr auto name = "outer-product";
  static constexpr auto slots = optim::slot_names("h");

  Value lr = 1;

  void declare(auto& option) { option("lr", lr, range::non_negative, "learning rate"); }

  static void update(const optim::TensorStep& /*step*/, Value& /*x*/, const Value& g, Value& h) {
    h = h + optim::gram(Value(g.tensor().unsqueeze(1)));
  }
};

TEST_CASE("a state of any shape loads, but only for parameters of the same shapes") {
  using Outer = optim::TensorRuleOptimizer<OuterProduct>;
  const Tensor x = parameter(ones({4}));
  Outer first({x});
  take_steps(first, x, full({1, 4}, 3));
  Outer second({x});
  second.load_state_dict(first.state_dict());
  CHECK(equal(second.slots_of(0)[0].values, full({4, 4}, 9)));
  CHECK_THROWS_WITH(Outer({parameter(ones({5}))}).load_state_dict(first.state_dict()),
                    mentions("other shapes"));
}

TEST_CASE("a slot keeps its values when the parameter or its gradient changes in place") {
  const Tensor x = parameter(ones({300}));
  optim::TensorRuleOptimizer<Hoarder> optimizer({x});
  x.set_grad(full({300}, 2));
  optimizer.step();
  x.grad().fill_(3);
  optimizer.step();
  CHECK(equal(x, full({300}, (1 - 2) - (3 + 20 + 200 + 1000))));
  CHECK(equal(x.grad(), full({300}, 3)));
}

}  // namespace
}  // namespace gradus::testing
