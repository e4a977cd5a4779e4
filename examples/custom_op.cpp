// An op of your own: its value and its derivative in one place, and then checked.
#include <gradus/gradus.hpp>
#include <iostream>

using namespace gradus;

// The snake activation, x + sin²(a x) / a, whose frequency `a` can be learned.
struct Snake {
  static constexpr const char* name = "snake";
  static constexpr Keep keeps = Keep::inputs;

  static Tensor forward(const Tensor& x, const Tensor& a) { return x + square(sin(a * x)) / a; }

  static void derivative(Backward& pass) {
    const Tensor& x = pass.input(0);
    const Tensor& a = pass.input(1);
    const Tensor wave = sin(2 * a * x);
    pass.add(0, pass.dy() * (1 + wave));
    if (pass.needs(1)) {  // `add` sums over the axes that `a` broadcast to
      pass.add(1, pass.dy() * (x * wave - square(sin(a * x)) / a) / a);
    }
  }
};

int main() try {
  const Tensor x = randn({4, 3});
  const Tensor a = tensor({0.5, 1.0, 2.0}).requires_grad_();

  const auto snake = [](const std::vector<Tensor>& in) { return apply_op(Snake(), in); };
  const auto slope = [&](const std::vector<Tensor>& in) {
    return grad(snake(in).sum(), in, {.create_graph = true})[1];
  };
  for (const GradcheckResult& check : {gradcheck(snake, {x, a}), gradcheck(slope, {x, a})}) {
    throw_unless(check.passed, check.message);
  }
  snake({x, a}).sum().backward();
  std::cout << "Each of two derivatives agrees with finite differences.\n" << a.grad() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
