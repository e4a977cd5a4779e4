// Solves u'' = -u with u(0) = 0 and u'(0) = 1 by a physics-informed network: the loss is the
// equation itself, and no value of the answer, sin t, is ever shown to it.
#include <gradus/gradus.hpp>
#include <iostream>
#include <numbers>

using namespace gradus;

// Each u[i] depends on t[i] alone, so the gradient of their sum holds every du/dt.
Tensor slope(const Tensor& u, const Tensor& t) {
  return grad(u.sum(), {t}, {.create_graph = true})[0];
}

int main() {
  constexpr double end = 2 * std::numbers::pi;
  constexpr Index steps = 3000;
  manual_seed(1);
  nn::Sequential network = nn::make("linear:32 tanh linear:32 tanh linear", {1}, 1);
  optim::Adam optimizer(network.parameters(), {.lr = 0.01});

  for (Index step = 0; step < steps; ++step) {
    const Tensor t = linspace(0, end, 64).unsqueeze(1).requires_grad_();
    const Tensor u = network(t);
    const Tensor du = slope(u, t);
    const Tensor equation = square(slope(du, t) + u).mean();
    const Tensor start = square(u[0]) + square(du[0] - 1);

    optimizer.zero_grad();
    (equation + start).backward();
    optimizer.set_lr_factor(1 - static_cast<double>(step) / steps);
    optimizer.step();
  }

  const NoGrad no_grad;
  const Tensor t = linspace(0, end, 1000).unsqueeze(1);
  std::cout << "largest error: " << abs(network(t) - sin(t)).max().item() << '\n';
}
