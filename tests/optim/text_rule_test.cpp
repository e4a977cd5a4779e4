#include <fstream>

#include "optim/runs.hpp"
#include "support/scratch.hpp"

namespace gradus::testing {
namespace {

constexpr auto descent = "option lr = 0.5\nx = x - lr * g\n";

Tensor path_of_text(const std::string& text, const Tensor& start, const Tensor& gradients) {
  const Tensor x = parameter(start);
  optim::TensorOptimizer optimizer({x}, optim::parse_rule(text, "mine"));
  return take_steps(optimizer, x, gradients);
}

TEST_CASE("the example rules are the built-in ones") {
  manual_seed(1);
  const Tensor start = randn({5, 70});
  const Tensor gradients = randn({50, 5, 70});
  for_each_isa_and_dtype([&](DType dtype) {
    for (const std::string name : {"adam", "lamb"}) {
      const Tensor path = path_of(concat_text(example_rules, name, ".rule:lr=0.02,beta2=0.9"),
                                  start.to(dtype), gradients);
      CAPTURE(name);
      CHECK(relative_error(path, path_of(name + ":lr=0.02,beta2=0.9", start.to(dtype),
                                         gradients)) <= rounding_bound(dtype));
    }
  });
}

TEST_CASE("each function of a text rule has its meaning") {
  const Tensor g = tensor({3.0, -4.0}, DType::f64);
  const std::vector<std::pair<const char*, Tensor>> cases{
      {"sum(g) + mean(g) + dot(g, g)", full({2}, 23.5)},
      {"norm(g) + rms(g)^2", full({2}, 17.5)},
      {"sign(g) * t + min(g, 1) - max(0, g)", tensor({-1.0, -5.0})},
      {"if_positive(g, 1 / g, -g^2)", tensor({1.0 / 3, -16.0}, DType::f64)},
      {"sin(g) + cos(g) * tan(g) - atan(g) / tanh(g)",
       sin(g) + cos(g) * tan(g) - atan(g) / tanh(g)},
      {"exp(g) + log(abs(g)) + sqrt(pi * e) + 2^g",
       exp(g) + log(abs(g)) + std::sqrt(std::numbers::pi * std::numbers::e) +
           exp(g * std::numbers::ln2)}};
  for (const auto& entry : cases) {
    CAPTURE(entry.first);
    const Tensor path = path_of_text(concat_text("option lr = 1\nx = ", entry.first),
                                     zeros({2}, DType::f64), g.unsqueeze(0));
    CHECK(relative_error(path[0], entry.second) < 1e-14);
  }
}

TEST_CASE("a sum over a state counts its elements from the first step on") {
  const auto text = "option lr = 1\nstate v, u, n\nn = n + sum(v + 1)\nv = u\nu = g\nx = sum(n)";
  CHECK(equal(path_of_text(text, zeros({3}), ones({3, 3})).select(1, 0),
              tensor({3.0F, 6.0F, 12.0F})));
}

TEST_CASE("a rule is the same however an editor saves it") {
  const auto described = [](const std::string& text) {
    return optim::parse_rule(text, "mine")->options().text();
  };
  for (const char* text :
       {"\xEF\xBB\xBFoption lr = 0.5\r\nx = x - lr * g\r\n", "option lr=0.5\rx=x-lr*g",
        "# Müller’s rule\n\n\toption lr = 5e-1 # big\n  x = x - lr * g  \n\n"}) {
    CAPTURE(text);
    CHECK(described(text) == described(descent));
  }
}

TEST_CASE("a mistake in a rule names its line and column") {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"x = x - lr * m", "line 3, column 14: unknown name 'm'"},
      {"x = x - 2g", "line 3, column 10: expected an operator"},
      {"x = (x - g", "line 3, column 5: this '(' is never closed"},
      {"x = min(g)", "line 3, column 5: min takes 2, not 1"},
      {"x -= g", "line 3, column 3: expected '='"},
      {"x = x − g", "line 3, column 7: expected an operator, but found a character outside"},
      {"lr = 2", "line 3, column 1: a line cannot change t or an option"},
      {"state g", "line 3, column 7: the name 'g' is already in use"},
      {"state m = 1", "line 3, column 9: state starts at 0"},
      {"option beta = 1 - lr", "line 3, column 15: an option's default must be one number"},
      {"x = " + std::string(40, '(') + "g", "nested more than 32 deep"},
      {"x = g" + std::string(500, ' '), "a line may have 500 characters"},
      {std::string(optim::longest_rule, '\n'), "may have 20000 bytes"},
      {std::string(1, '\0'), "UTF-8"}};
  for (const auto& mistake : mistakes) {
    CHECK_THROWS_WITH(optim::parse_rule(descent + mistake.first, "mine"), mentions(mistake.second));
  }
  const std::string long_rule = descent + join_text(std::vector<std::string>(100, "g = g"), "\n");
  CHECK_THROWS_WITH(optim::parse_rule(long_rule, "mine"),
                    mentions("line 102, column 1: a rule may have 100"));
  CHECK_THROWS_WITH(optim::make_sample("mine.rule.txt"), mentions("must end in .rule"));
  CHECK_THROWS_WITH(optim::parse_rule("x = x - g", "mine"), mentions("option lr"));
  CHECK_THROWS_WITH(optim::parse_rule("option lr = 1\nu = g", "mine"),
                    mentions("no line changes x"));
  CHECK_THROWS_WITH(optim::make_sample("absent.rule"), mentions("'absent.rule'"));
}

TEST_CASE("a run's length does not replace an option of the file") {
  const ScratchFolder folder;
  std::ofstream(folder.file("mine.rule")) << "option epochs = 7\n" << descent;
  CHECK_THAT(optim::make_sample(folder.file("mine.rule"), {2, 5})->describe(),
             mentions("epochs=7"));
}

TEST_CASE("a rule's description stops making it once its lines have changed") {
  const ScratchFolder folder;
  const std::string path = folder.file("mine.rule");
  std::ofstream(path) << descent;
  const std::string described = optim::make_sample(path + ":lr=0.25")->describe();
  std::ofstream(path) << "# a comment changes nothing\n" << descent;
  CHECK(optim::make_sample(described)->lr() == 0.25);
  std::ofstream(path) << descent << "x = x / 2";
  CHECK_THROWS_WITH(optim::make_sample(described), mentions("lines have changed"));
}

}  // namespace
}  // namespace gradus::testing
