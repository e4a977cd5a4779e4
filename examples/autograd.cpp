// A gradient from autograd, and gradient descent written out by hand.
#include <gradus/gradus.hpp>
#include <iostream>

using namespace gradus;

Tensor bowl(const Tensor& x, const Tensor& y) {
  return square(x - 1) + 2 * square(y - x);
}

int main() {
  const Tensor x = full({}, -1, DType::f64).requires_grad_();
  const Tensor y = full({}, 2, DType::f64).requires_grad_();

  bowl(x, y).backward();
  std::cout << "df/dx = " << x.grad().item() << ", df/dy = " << y.grad().item() << '\n';

  for (int step = 0; step < 200; ++step) {
    x.zero_grad();  // backward adds to what is there
    y.zero_grad();
    bowl(x, y).backward();

    const NoGrad no_grad;  // the step itself is not to be differentiated
    x -= 0.1 * x.grad();
    y -= 0.1 * y.grad();
  }
  std::cout << "x = " << x.item() << ", y = " << y.item() << '\n';
}
