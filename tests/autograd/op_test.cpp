// Ops that a user writes as structs, and what capture makes of them.
#include <deque>

#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

using Inputs = const std::vector<Tensor>&;

// Two outputs, each the other's derivative. It works on arrays, element by element.
struct SineAndCosine {
  static constexpr const char* name = "sincos";
  static constexpr Keep keeps = Keep::outputs;

  static std::vector<Array> forward(const Array& angles) {
    const Array x = angles.contiguous();
    std::vector<Array> y{Array::empty_like(x), Array::empty_like(x)};
    for (Index i = 0; i < x.numel(); ++i) {
      y[0].data<double>()[i] = std::sin(x.data<double>()[i]);
      y[1].data<double>()[i] = std::cos(x.data<double>()[i]);
    }
    return y;
  }

  static Tensor derivative(Backward& pass) {
    return pass.dy(0) * pass.output(1) - pass.dy(1) * pass.output(0);
  }
};

// It has a setting, and is made of other ops.
struct Scale {
  static constexpr const char* name = "scale";

  Tensor forward(const Tensor& x) const { return x * factor; }
  Tensor derivative(Backward& pass) const { return pass.dy() * factor * ones_like(pass.input(0)); }

  double factor;
  Keep keeps = Keep::inputs;
};

struct DerivativeByHand {
  static constexpr const char* name = "by_hand";

  static Tensor forward(const Tensor& x) { return x * x; }
  static Tensor derivative(Backward& pass) {
    return tensor({2 * pass.dy().item() * pass.input(0).item()});
  }
};

struct WithoutDerivative {
  static constexpr const char* name = "mystery";

  static Tensor forward(const Tensor& x) { return x + 1; }
};

CapturedGraph capture_one(const std::function<Tensor(const Tensor&)>& function) {
  return capture([&](Inputs x) { return std::vector{function(x[0])}; },
                 {zeros({2, 3}, DType::f64)});
}

}  // namespace

TEST_CASE("an op with several outputs has derivatives of any order, whichever outputs are used") {
  const Tensor x = tensor({0.3, -2.0}, DType::f64).requires_grad_();
  Tensor y = apply_op(SineAndCosine(), {x})[0];
  for (const Tensor& expected : {cos(x), -sin(x), -cos(x), sin(x)}) {
    y = grad(y.sum(), {x}, {.create_graph = true})[0];
    CHECK(allclose(y, expected, 1e-15, 0));
  }

  const std::vector<Tensor> both = apply_op(SineAndCosine(), {x});
  (both[0] * both[1]).sum().backward();
  CHECK(allclose(x.grad(), cos(2 * x), 1e-14, 0));

  const std::vector<Tensor> again = apply_op(SineAndCosine(), {x});
  again[0].sum().backward();
  CHECK_THROWS_WITH(again[1].sum().backward(), mentions("freed this graph (at sincos)"));

  const std::vector<Tensor> edited = apply_op(SineAndCosine(), {x});
  edited[1].detach().zero_();
  CHECK_THROWS_WITH(edited[0].sum().backward(), mentions("sincos was changed in place"));
}

TEST_CASE("mistakes in an op are named") {
  const Tensor x = ones({1}).requires_grad_();
  CHECK(grad(apply_op(Scale{3}, {x}), {x})[0].item() == 3);
  CHECK_THROWS_WITH(apply_op(Scale{3}, {x, x}), mentions("scale: its forward takes 1 inputs"));
  CHECK_THROWS_WITH(apply_op(Scale{3, Keep::nothing}, {x}).backward(),
                    mentions("scale: the derivative reads input 0"));
  CHECK(grad(apply_op(DerivativeByHand(), {x}), {x})[0].item() == 2);
  CHECK_THROWS_WITH(grad(apply_op(DerivativeByHand(), {x}), {x}, {.create_graph = true}),
                    mentions("by_hand cannot be differentiated again"));
  CHECK_THROWS_WITH(apply_op(WithoutDerivative(), {x}).backward(),
                    mentions("mystery has no derivative"));
}

TEST_CASE("a graph has the ops that lead from the inputs to the outputs, and copies of the rest") {
  const Tensor weight = ones({4, 3}, DType::f64).requires_grad_();
  const CapturedGraph graph = capture_one([&](const Tensor& x) {
    exp(x);
    return apply_op(Scale{3}, {tanh(linear(x.detach(), 2 * weight))});
  });
  CHECK(to_text(graph) ==
        "%0 = input                        f64 [2, 3]\n"
        "%3 = linear(%0, constant [4, 3])  f64 [2, 4]\n"
        "%4 = tanh(%3)                     f64 [2, 4]\n"
        "%6 = multiply(%4, constant [])    f64 [2, 4]\n"
        "return %6\n");
  CHECK(numbers(graph.values[graph.calls[0].inputs[1]].constant) == Numbers(12, 2));
  CHECK_FALSE(is_capturing());
}

TEST_CASE("a constant that is edited between its uses is two constants") {
  const CapturedGraph graph = capture_one([](const Tensor& x) {
    const Tensor step = ones({}, DType::f64);
    const Tensor y = x + step;
    step += 1;
    return y * step;
  });
  CHECK(Tensor(graph.values[graph.calls[0].inputs[1]].constant).item() == 1);
  CHECK(Tensor(graph.values[graph.calls[1].inputs[1]].constant).item() == 2);
}

TEST_CASE("no way of reading a value lets it pass for a constant") {
  const auto refused = [](const char* reason,
                          const std::function<Tensor(const Tensor&)>& function) {
    CHECK_THROWS_WITH(capture_one(function), mentions(reason));
  };
  refused("item: ", [](const Tensor& x) { return x.sum().item() > 0 ? x : -x; });
  refused("to_vector: ", [](const Tensor& x) { return tensor(x.to_vector<float>()); });
  refused("span: ", [](const Tensor& x) { return x * x.span<double>()[0]; });
  refused("array(): ", [](const Tensor& x) { return x * *x.array().data<double>(); });
  refused("array(): ", [](const Tensor& x) { return x.array().clone(); });
  refused("sincos: ", [](const Tensor& x) { return apply_op(SineAndCosine(), {x})[0]; });
  refused("random numbers", [](const Tensor& x) { return x + randn_like(x); });
}

TEST_CASE("a value may be left behind until the next call, but has nothing to read") {
  Tensor last;
  CHECK(capture_one([&](const Tensor& x) { return last = tanh(x); }).calls.size() == 1);
  CHECK_THROWS_WITH(last.sum(), mentions("no values to read"));

  const Tensor scratch = ones({2, 3}, DType::f64);
  CHECK_NOTHROW(capture_one([&](const Tensor& x) { return scratch.copy_(x) * 2; }));
  CHECK(numbers(scratch) == Numbers(6, 1));
}

TEST_CASE("a function with a state is refused, however long that takes to show") {
  const auto refused = [](const char* reason,
                          const std::function<Tensor(const Tensor&)>& function) {
    CHECK_THROWS_WITH(capture_one(function),
                      mentions(reason) && mentions("pass a state in and out"));
  };
  Tensor state = ones({2, 3}, DType::f64);
  refused("kept from the call before", [&](const Tensor& x) { return state = state + x; });

  const Tensor total = ones({2, 3}, DType::f64);
  refused("kept from the call before", [&](const Tensor& x) { return (total += x) * 2; });
  CHECK(numbers(total) == Numbers(6, 1));

  std::deque<Tensor> delay(4, total);
  refused("keeps a tensor for later calls", [&](const Tensor& x) {
    delay.push_back(x);
    delay.pop_front();
    return x + delay.front();
  });

  int calls = 0;
  refused("its second call", [&](const Tensor& x) { return x * ++calls; });
  refused("its second call", [&](const Tensor& x) { return x * (total += 1); });
}
