#include "gradus/lab/formula.hpp"

#include "gradus/ops/activations.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/math.hpp"
#include "optim/expression.hpp"

namespace gradus::lab {

static_assert(longest_formula == optim::longest_line &&
              deepest_formula == optim::deepest_expression);

Formula parse_formula(std::string_view text) {
  using optim::Expression;
  static const std::vector<optim::Function<Tensor>> functions = optim::common_functions<Tensor>();
  throw_unless(text.size() <= longest_formula, "a formula may have ", longest_formula,
               " characters, but this one has ", text.size());
  const optim::SourceLine line{text, "formula, at position "};
  Expression expression(line, 0, {{"x", "y"}, functions});
  if (std::ranges::count(expression.items, Expression::Item::variable, &Expression::Item::kind) ==
      0) {
    line.fail(0, "it uses neither x nor y");
  }
  return [expression = std::move(expression)](const Tensor& x, const Tensor& y) {
    return expression.evaluate(
        functions, [&](std::size_t variable) { return variable == 0 ? x : y; },
        [](double number) { return Operand(number).tensor(); });
  };
}

}  // namespace gradus::lab
