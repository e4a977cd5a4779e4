// An input is the text of a rule.
#include "fuzz/fuzz.hpp"
#include "gradus/gradus.hpp"

namespace gradus::fuzz {

std::vector<std::string> seeds() {
  return {"option lr = 0.01\nstate m\nm = 0.9 * m + g # mean\nx = x - lr * sign(m)\n",
          "\xEF\xBB\xBFoption lr=1\r\noption eps = -1e-8\r\nstate a, b c\r\na = b\r\nb = x\r\n"
          "c = sum(g) / rms(x)^t\r\ng = min(g, c) + max(mean(a), dot(a, b))\r\n"
          "x = if_positive(norm(g), exp(-x) * cos(pi), log(abs(e)))"};
}

void parse(const std::string& input) {
  const auto run = [&](bool follows) {
    const Tensor x = tensor({1.0, -2.0, 0.0}, DType::f64).requires_grad_();
    optim::TensorOptimizer optimizer({x}, optim::parse_rule(input, "fuzzed"));
    for (int step = 0; step < 2; ++step) {
      x.set_grad(tensor({0.5, 0.0, -3.0}, DType::f64));
      const auto element = std::make_shared<optim::Followed>(x, 1);
      if (follows) {
        optimizer.follow(element);
      }
      optimizer.step();
      expect(!to_text(explain_step(optimizer, *element)).empty(), "a step can be explained");
      optimizer.load_state_dict(snapshot_tensors(optimizer.state_dict()));
    }
    return x.detach();
  };
  const Tensor plain = run(false);
  const Tensor followed = run(true);
  expect(equal(where(is_nan(plain), 7, plain), where(is_nan(followed), 7, followed)),
         "following changes nothing");
}

}  // namespace gradus::fuzz
