// Draws the history of a function, with every value and gradient in it.
#include <gradus/gradus.hpp>
#include <iostream>

using namespace gradus;

int main() {
  const Tensor x = full({}, -1, DType::f64).requires_grad_();
  const Tensor y = full({}, 2, DType::f64).requires_grad_();
  const auto bowl = [&] {
    const Tensor first = square(x - 1);
    return first + 2 * square(y - x);
  };
  std::cout << draw_history(bowl, {{"x", x}, {"y", y}});
}
