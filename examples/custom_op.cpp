// An op of your own: its value and its derivative in one place, and then checked.
#include <gradus/gradus.hpp>
#include <iostream>

using namespace gradus;

// The snake activation, x + sin²(a x) / a, whose frequency `a` can be learned.
Tensor snake(const Tensor& x, const Tensor& a) {
  // Detached inputs record no history. A loop over `x.to_vector<double>()` would do as well.
  const Tensor ripple = square(sin(a.detach() * x.detach())) / a.detach();

  return record_op(
      "snake", x.detach() + ripple, {x, a}, [=](const Tensor& dy, InputGradients& inputs) {
        const Tensor wave = sin(2 * a * x);
        inputs.add(0, dy * (1 + wave));
        if (inputs.needs(1)) {
          inputs.add(
              1, dy * (x * wave - ripple) / a);  // `add` sums over the axes that `a` broadcast to
        }
      });
}

int main() try {
  const Tensor x = randn({4, 3});
  const Tensor a = tensor({0.5, 1.0, 2.0}).requires_grad_();

  const GradcheckResult check =
      gradcheck([](const auto& in) { return snake(in[0], in[1]); }, {x, a});
  if (!check) {
    std::cerr << check.message << '\n';
    return 1;
  }
  snake(x, a).sum().backward();
  std::cout << "The derivative agrees with finite differences.\n" << a.grad() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
