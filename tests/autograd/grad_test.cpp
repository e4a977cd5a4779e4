// `grad`, and derivatives of derivatives. The expected values are worked out by hand.
#include "array/launch.hpp"
#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

Tensor leaf(std::initializer_list<double> values) {
  return tensor(values, DType::f64).requires_grad_();
}

Tensor derivative(const Tensor& y, const Tensor& x) {
  return grad(y.sum(), {x}, {.create_graph = true})[0];
}

struct WorkCounter : LaunchWatcher {
  void see(const Launch& launch, bool /*is_put_off*/) override {
    elements += launch.arrays[0] == nullptr ? 0 : launch.arrays[0]->numel();
  }

  Index elements = 0;  // written
};

}  // namespace

TEST_CASE("grad gives a gradient for each input, and leaves grad() and the graph alone") {
  const Tensor x = leaf({2, 3});
  const Tensor y = leaf({5});
  const Tensor unused = leaf({1, 1, 1});
  const Tensor inner = (x * y).retain_grad();
  const Tensor total = square(inner).sum();
  for (int call = 0; call < 2; ++call) {
    const std::vector<Tensor> found = grad(total, {y, inner, x, unused, total});
    CHECK(numbers(found[0]) == Numbers{130});
    CHECK(numbers(found[1]) == Numbers{20, 30});
    CHECK(numbers(found[2]) == Numbers{100, 150});
    CHECK(numbers(found[3]) == Numbers{0, 0, 0});
    CHECK(numbers(found[4]) == Numbers{1});
    CHECK_FALSE(found[2].requires_grad());
  }
  CHECK_FALSE((x.grad().defined() || inner.grad().defined()));
  total.backward();
  CHECK(numbers(x.grad()) == Numbers{100, 150});
}

TEST_CASE("each gradient is a tensor of its own") {
  const Tensor x = leaf({1, 2});
  const Tensor y = leaf({3, 4});
  const std::vector<Tensor> found =
      grad((x + y).sum(), {x, y, x}, {.create_graph = GENERATE(false, true)});
  const NoGrad no_grad;
  found[0][0].fill_(7);
  CHECK(numbers(found[0]) == Numbers{7, 1});
  CHECK(numbers(found[1]) == Numbers{1, 1});
  CHECK(numbers(found[2]) == Numbers{1, 1});
}

TEST_CASE("derivatives can be taken again and again, past the last that is not zero") {
  const Tensor x = leaf({2, 0});
  Tensor y = pow(x, 5);
  for (const Numbers& expected :
       std::vector<Numbers>{{80, 0}, {160, 0}, {240, 0}, {240, 0}, {120, 120}, {0, 0}, {0, 0}}) {
    y = derivative(y, x);
    CHECK(numbers(y) == expected);
  }
}

TEST_CASE("a table of powers has finite derivatives at zero") {
  const Tensor x = leaf({0});
  const Tensor y = pow(x, arange(4));  // 1 + x + x² + x³
  CHECK(derivative(y, x).item() == 1);
  CHECK(derivative(derivative(y, x), x).item() == 2);
  CHECK(derivative(derivative(derivative(y, x), x), x).item() == 6);
}

TEST_CASE("backward goes through a gradient, as for a penalty on it") {
  const Tensor x = leaf({3});
  const Tensor w = leaf({2});
  const Tensor y = w * square(x);
  const Tensor loss = y + square(derivative(y, x));  // w x² + 4 w² x²
  loss.backward();
  CHECK(w.grad().item() == 9 + 8 * 2 * 9);
  CHECK(x.grad().item() == 12 + 8 * 4 * 3);
}

TEST_CASE("create_graph records under NoGrad too, and leaves the mode as it was") {
  const Tensor x = leaf({3});
  const Tensor y = pow(x, 3);
  const NoGrad no_grad;
  CHECK(grad(grad(y, {x}, {.create_graph = true})[0], {x})[0].item() == 18);
  CHECK_FALSE(is_grad_enabled());
}

TEST_CASE("what would be a silent zero is an error") {
  const Tensor x = leaf({3});
  const Tensor y = exp(x);
  CHECK_THROWS_WITH(grad(grad(y, {x})[0], {x}), mentions("without create_graph"));
  CHECK_THROWS_WITH(grad(y, {x.reshape({1, 1})}), mentions("none of the inputs"));
  CHECK_THROWS_WITH(grad(y, {x, x.detach()}), mentions("input 1 does not require"));
  CHECK_THROWS_WITH(grad(x * ones({2}), {x}), mentions("[2]") && mentions("sum()"));

  const Tensor recorded =
      record_op("own_exp", y.detach(), {x}, [y = y.detach()](const Tensor& dy) { return dy * y; });
  CHECK(grad(recorded, {x})[0].item() == y.item());
  CHECK_THROWS_WITH(derivative(recorded, x), mentions("own_exp cannot be differentiated again"));
  const Tensor w = leaf({2});
  CHECK(derivative(square(w) * recorded, w).item() ==
        4 * y.item());  // which does not go through it

  y.backward();
  CHECK_THROWS_WITH(grad(y + x, {x}), mentions("freed this graph (at exp)"));
  CHECK(grad(y * 2, {y})[0].item() == 2);
  CHECK(grad(y * w, {w})[0].item() == y.item());  // w is younger than what was freed
}

TEST_CASE("backward through a loop over steps does work in proportion to their number") {
  using Steps = std::function<Tensor(const Tensor& x, const std::vector<Tensor>& parts, Index t)>;
  using Parts = std::function<std::vector<Tensor>(const Tensor& x)>;
  const Parts none = [](const Tensor&) { return std::vector<Tensor>(); };
  const Steps from_parts = [](const Tensor&, const auto& parts, Index t) { return parts[t]; };
  const std::vector<std::pair<Parts, Steps>> ways{
      {[](const Tensor& x) { return split(x, 1, 1); }, from_parts},
      {[](const Tensor& x) { return unbind(x, 1); }, from_parts},
      {none, [](const Tensor& x, const auto&, Index t) { return x.select(1, t); }},
      {none, [](const Tensor& x, const auto&, Index t) { return x.slice(1, t, t + 3); }},
      {none, [](const Tensor& x, const auto&, Index t) { return x[1][t]; }},
      {none,
       [](const Tensor& x, const auto&, Index t) { return x.slice(2, 1).transpose(0, 1)[t]; }}};
  const bool second_order = GENERATE(false, true);
  for (std::size_t way = 0; way < ways.size(); ++way) {
    const auto work_for = [&](Index steps) {
      const Tensor x = ones({2, steps, 8}).requires_grad_();
      const std::vector<Tensor> parts = ways[way].first(x);
      Tensor total = zeros({});
      for (Index t = 0; t < steps; ++t) {
        total = total + square(ways[way].second(x, parts, t)).sum();
      }
      WorkCounter work;
      (second_order ? derivative(total, x).sum() : total).backward();
      CHECK(x.grad()[1][steps / 2][3].item() == (way == 3 ? 6 : 2));
      return work.elements;
    };
    CAPTURE(way, second_order);
    CHECK(work_for(400) < 5 * work_for(100));
  }
}

TEST_CASE("a view of a view has its own gradient where that is asked for") {
  const Tensor x = zeros({2, 3, 4}, DType::f64).requires_grad_();
  const Tensor kept = x[1].retain_grad();
  const Tensor asked = kept.transpose();
  const Tensor y = (asked.slice(0, 1, 4, 2)[1] * tensor({1.0, 2.0, 3.0})).sum();
  CHECK(numbers(grad(y, {asked})[0]) == Numbers{0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3});
  y.backward();
  CHECK(numbers(kept.grad()) == Numbers{0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3});
  CHECK(equal(x.grad(), stack({zeros({3, 4}), kept.grad()})));
}

TEST_CASE("a batch-norm of no channels has empty gradients") {
  const Tensor x = zeros({2, 0}).requires_grad_();
  const Tensor none = zeros({0});
  batch_norm(x, {none, none, none, none}, {.training = false}).sum().backward();
  CHECK(x.grad().shape() == Shape{2, 0});
}

TEST_CASE("a tensor may bound its own edit") {
  const Tensor x = leaf({1, 4});
  const Tensor y = x * 2;
  y.clamp_(y, 5).sum().backward();
  CHECK(numbers(x.grad()) == Numbers{2, 0});
}

TEST_CASE("the gradients of slices that overlap do not pile up") {
  constexpr Index length = 500;
  const Tensor x = ones({length}, DType::f64).requires_grad_();
  std::size_t most_in_use = 0;
  Tensor total = zeros({}, DType::f64);
  for (Index stop = 1; stop <= length; ++stop) {
    const Tensor part = x.slice(0, 0, stop);
    total = total + record_op("sum", part.detach().sum(), {part}, [&, stop](const Tensor& dy) {
              most_in_use = std::max(most_in_use, pool::usage().in_use);
              return dy * ones({stop}, DType::f64);
            });
  }
  const std::size_t before = pool::usage().in_use;
  total.backward();
  CHECK(equal(x.grad(), length - arange(length)));
  CHECK(most_in_use < before + 20 * length * sizeof(double));
}

TEST_CASE("each part of a split may have a backward pass of its own") {
  const Tensor x = leaf({1, 2, 3});
  const std::vector<Tensor> parts = split(x, 2);
  square(parts[1]).sum().backward();
  CHECK(numbers(x.grad()) == Numbers{0, 0, 6});
  square(parts[0]).sum().backward();
  CHECK(numbers(x.grad()) == Numbers{2, 4, 6});
  CHECK_THROWS_WITH(parts[0].sum().backward(), mentions("freed this graph (at split)"));
}

TEST_CASE("a picture has each tensor's value and gradient, and its names stay text") {
  const Tensor x = leaf({3});
  const std::string picture = draw_history([&] { return (x + 1) * ones({5}).sum(); }, {{"<x>", x}});
  CHECK_THAT(picture, mentions("<b>&#60;x&#62;</b><br/>value 3<") && mentions("gradient 5<"));
  CHECK_THAT(picture,
             mentions("<b>add</b><br/>value 4<") && mentions("<b>multiply</b><br/>value 20<"));
  CHECK_THAT(picture, mentions("n0 -> n1\n") && mentions("n1 -> n2\n"));
  CHECK_FALSE(x.grad().defined());

  const auto with_an_edit = [&] {
    const Tensor doubled = x * 2;
    return doubled += 1;
  };
  CHECK_THAT(draw_history(with_an_edit), mentions("value 6<") && mentions("value 7<"));

  const Tensor wide = full({9}, 2).requires_grad_();
  CHECK_THAT(draw_history([&] { return split(wide, 8)[1].sum(); }),
             mentions("value of [9], norm 6<") && mentions("<b>output 1</b>"));
  CHECK_THROWS_WITH(draw_history([&] { return 2 * wide; }), mentions("the shape [9]"));
}
