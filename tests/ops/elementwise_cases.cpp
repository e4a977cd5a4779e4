#include "gradus/ops/activations.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/math.hpp"
#include "ops/family.hpp"

namespace gradus::testing {
namespace {

void add_unary(Family& add, const std::string& module, const std::string& name,
               Tensor (*op)(const Tensor&), const Input& input = "r c") {
  add(name, module + "." + name + "(x[0])", {input}, [op](Inputs x) {
    return op(x[0]);
  }).has_special_values = true;
}

void add_math(Family& add) {
  add_unary(add, "torch", "abs", abs);
  add_unary(add, "torch", "sign", sign);
  add_unary(add, "torch", "floor", floor);
  add_unary(add, "torch", "ceil", ceil);
  add_unary(add, "torch", "round", round);
  add_unary(add, "torch", "square", square);
  add_unary(add, "torch", "sqrt", sqrt, positive("r c"));
  add_unary(add, "torch", "rsqrt", rsqrt, positive("r c"));
  add_unary(add, "torch", "exp", exp);
  add_unary(add, "torch", "expm1", expm1);
  add_unary(add, "torch", "log", log, positive("r c"));
  add_unary(add, "torch", "log1p", log1p, positive("r c"));
  add_unary(add, "torch", "sin", sin);
  add_unary(add, "torch", "cos", cos);
  add_unary(add, "torch", "tan", tan, probability("r c"));
  add_unary(add, "torch", "atan", atan);
  add_unary(add, "torch", "erf", erf);
  add("exp/transposed", "torch.exp(x[0].T)", {"r c"},
      [](Inputs x) { return exp(x[0].transpose()); });
  add("exp/strided", "torch.exp(x[0][:, ::2])", {"r 2c"},
      [](Inputs x) { return exp(x[0].slice(1, 0, x[0].size(1), 2)); });
}

void add_activations(Family& add) {
  add_unary(add, "F", "relu", relu);
  add_unary(add, "torch", "sigmoid", sigmoid);
  add_unary(add, "torch", "tanh", tanh);
  add_unary(add, "F", "gelu", gelu);
  add_unary(add, "F", "silu", silu);
  add_unary(add, "F", "softplus", softplus);
  add("leaky_relu", "F.leaky_relu(x[0])", {"r c"}, [](Inputs x) { return leaky_relu(x[0]); });
  add("leaky_relu/slope", "F.leaky_relu(x[0], 0.2)", {"r c"},
      [](Inputs x) { return leaky_relu(x[0], 0.2); });
  add("elu", "F.elu(x[0])", {"r c"}, [](Inputs x) { return elu(x[0]); });
  add("elu/alpha", "F.elu(x[0], 0.3)", {"r c"}, [](Inputs x) { return elu(x[0], 0.3); });
  add("softmax", "F.softmax(x[0], -1)", {"r c"}, [](Inputs x) { return softmax(x[0]); });
  add("softmax/first_axis", "F.softmax(x[0], 0)", {"r c"},
      [](Inputs x) { return softmax(x[0], 0); });
  add("log_softmax", "F.log_softmax(x[0], -1)", {"r c"},
      [](Inputs x) { return log_softmax(x[0]); });
  add("log_softmax/first_axis", "F.log_softmax(x[0], 0)", {"r c"},
      [](Inputs x) { return log_softmax(x[0], 0); });
  add("dropout/evaluation", "F.dropout(x[0], 0.3, False)", {"r c"},
      [](Inputs x) { return dropout(x[0], 0.3, false); });
  add("dropout/all", "F.dropout(x[0], 1.0)", {"r c"}, [](Inputs x) { return dropout(x[0], 1); });
  OpCase& random =
      add("dropout", "F.dropout(x[0], 0.3)", {"r c"}, [](Inputs x) { return dropout(x[0], 0.3); });
  random.is_random = true;
}

using Binary = Tensor (*)(const Operand&, const Operand&);

// An operator on equal shapes, on broadcast ones, across memory orders, and with a number.
void add_operator(Family& add, const std::string& name, const std::string& sign, Binary op) {
  const std::string torch = "x[0] " + sign + " x[1]";
  const auto of_both = [op](Inputs x) { return op(x[0], x[1]); };
  add(name, torch, {"r c", positive("r c")}, of_both);
  add(name + "/row", torch, {"r c", positive("c")}, of_both);
  add(name + "/column", torch, {"r c", positive("r 1")}, of_both);
  add(name + "/outer", torch, {"r 1", positive("1 c")}, of_both);
  add(name + "/scalar", torch, {"", positive("r c")}, of_both);
  add(name + "/transposed", torch + ".T", {"r c", positive("c r")},
      [op](Inputs x) { return op(x[0], x[1].transpose()); });
  add(name + "/number", "x[0] " + sign + " 1.7", {"r c"}, [op](Inputs x) { return op(x[0], 1.7); });
  add(name + "/number_first", "1.7 " + sign + " x[0]", {positive("r c")},
      [op](Inputs x) { return op(1.7, x[0]); });
}

void add_arithmetic(Family& add) {
  add_operator(add, "add", "+", operator+);
  add_operator(add, "subtract", "-", operator-);
  add_operator(add, "multiply", "*", operator*);
  add_operator(add, "divide", "/", operator/);
  add("negate", "-x[0]", {"r c"}, [](Inputs x) { return -x[0]; });
  add("multiply/integers", "x[0] * x[1]", {below('c', "r c"), below('r', "c")},
      [](Inputs x) { return x[0] * x[1]; });
  add("multiply/mask", "x[0] * x[1]", {"r c", mask("r c")}, [](Inputs x) { return x[0] * x[1]; });
  add("pow", "x[0] ** x[1]", {positive("r c"), "r c"}, [](Inputs x) { return pow(x[0], x[1]); });
  add("pow/row", "x[0] ** x[1]", {positive("r c"), "c"}, [](Inputs x) { return pow(x[0], x[1]); });
  add("pow/number_first", "1.7 ** x[0]", {"r c"}, [](Inputs x) { return pow(1.7, x[0]); });
  for (const double exponent : {2.0, 3.0, 0.5, -1.0, 1.7}) {
    add(concat_text("pow/", exponent), concat_text("x[0] ** ", exponent),
        {exponent >= 2 ? Input("r c") : positive("r c")},
        [exponent](Inputs x) { return pow(x[0], exponent); });
  }
}

void add_choices(Family& add) {
  add("maximum", "torch.maximum(x[0], x[1])", {"r c", "r c"},
      [](Inputs x) { return maximum(x[0], x[1]); });
  add("maximum/ties", "torch.maximum(x[0], x[1])", {whole("r c"), whole("c")},
      [](Inputs x) { return maximum(x[0], x[1]); });
  add("minimum", "torch.minimum(x[0], x[1])", {"r c", "r c"},
      [](Inputs x) { return minimum(x[0], x[1]); });
  add("minimum/column", "torch.minimum(x[0], x[1])", {"r c", "r 1"},
      [](Inputs x) { return minimum(x[0], x[1]); });
  add("clamp", "torch.clamp(x[0], -0.5, 0.7)", {"r c"},
      [](Inputs x) { return clamp(x[0], -0.5, 0.7); });
  add("clamp/tensors", "torch.clamp(x[0], x[1], x[2])", {"r c", "c", "r 1"},
      [](Inputs x) { return clamp(x[0], x[1], x[2]); });
  add("where", "torch.where(x[0], x[1], x[2])", {mask("r c"), "r c", "r c"},
      [](Inputs x) { return where(x[0], x[1], x[2]); });
  add("where/broadcast", "torch.where(x[0], x[1], x[2])", {mask("c"), "r c", "r 1"},
      [](Inputs x) { return where(x[0], x[1], x[2]); });
  add("where/number", "torch.where(x[0], x[1], 0.3)", {mask("r c"), "r c"},
      [](Inputs x) { return where(x[0], x[1], 0.3); });
}

// Of floats, which all differ, and of integers, of which many are equal.
void add_comparison(Family& add, const std::string& name, const std::string& sign, Binary op) {
  const auto of_both = [op](Inputs x) { return op(x[0], x[1]); };
  add(name, "x[0] " + sign + " x[1]", {"r c", "r c"}, of_both);
  add(name + "/integers", "x[0] " + sign + " x[1]", {below('r', "r c"), below('r', "c")}, of_both);
}

void add_logic(Family& add) {
  add_comparison(add, "equal", "==", operator==);
  add_comparison(add, "not_equal", "!=", operator!=);
  add_comparison(add, "less", "<", operator<);
  add_comparison(add, "less_equal", "<=", operator<=);
  add_comparison(add, "greater", ">", operator>);
  add_comparison(add, "greater_equal", ">=", operator>=);
  add("is_nan", "torch.isnan(torch.log(x[0]))", {"r c"},
      [](Inputs x) { return is_nan(log(x[0])); });
  add("is_finite", "torch.isfinite(x[0] / x[1])", {"r c", mask("r c")},
      [](Inputs x) { return is_finite(x[0] / x[1]); });
  add("and", "x[0] & x[1]", {mask("r c"), mask("r c")}, [](Inputs x) { return x[0] & x[1]; });
  add("or", "x[0] | x[1]", {mask("r c"), mask("c")}, [](Inputs x) { return x[0] | x[1]; });
  add("not", "~x[0]", {mask("r c")}, [](Inputs x) { return ~x[0]; });
}

void add_edits(Family& add) {
  add("add_", "x[0].clone().add_(x[1])", {"r c", "r c"},
      [](Inputs x) { return x[0].clone() += x[1]; });
  add("subtract_", "x[0].clone().sub_(x[1])", {"r c", "c"},
      [](Inputs x) { return x[0].clone() -= x[1]; });
  add("multiply_", "x[0].clone().mul_(x[1])", {"r c", "r 1"},
      [](Inputs x) { return x[0].clone() *= x[1]; });
  add("divide_", "x[0].clone().div_(x[1])", {"r c", positive("r c")},
      [](Inputs x) { return x[0].clone() /= x[1]; });
  add("clamp_", "x[0].clone().clamp_(-0.5, 0.7)", {"r c"},
      [](Inputs x) { return x[0].clone().clamp_(-0.5, 0.7); });
  add("copy_", "torch.zeros_like(x[0]).copy_(x[1])", {"r c", "c"},
      [](Inputs x) { return zeros_like(x[0]).copy_(x[1]); });
  add("fill_", "x[0].detach().clone().fill_(1.5)", {"r c"},
      [](Inputs x) { return x[0].detach().clone().fill_(1.5); });
}

}  // namespace

void add_elementwise_cases(std::vector<OpCase>& table) {
  Family add(table, {{'r', 3, 4, 32, 1024}, {'c', 6, 7, 128, 2048}});
  add_math(add);
  add_activations(add);
  add_arithmetic(add);
  add_choices(add);
  add_logic(add);
  add_edits(add);
}

}  // namespace gradus::testing
