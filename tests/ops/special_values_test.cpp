// Infinities, NaN, zeros, and very large and very small numbers, on every instruction set.
#include <algorithm>
#include <limits>
#include <numbers>

#include "ops/checks.hpp"

namespace gradus::testing {
namespace {

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

std::vector<double> special_values(DType dtype) {
  std::vector<double> sizes{0,   1e-30, 1e-10, 1e-4,    0.5,  1,    1.5,  2.5,
                            5,   10,    20,    80,      88.5, 89.5, 110,  700,
                            711, 750,   1e4,   8388609, 1e15, 1e30, 3e38, inf};
  if (dtype == DType::f64) {
    sizes.insert(sizes.end(), {1e-300, 4503599627370497, 1e300});
  }
  std::vector<double> values{nan};
  for (const double size : sizes) {
    values.insert(values.end(), {size, -size});
  }
  return tensor(values).to(dtype).to_vector<double>();
}

// Whether `actual` is `exact` as `dtype` holds it. Denormal results may be flushed to zero.
bool agrees(double actual, double exact, DType dtype, double relative, double absolute = 0) {
  const bool single = dtype == DType::f32;
  if (single && std::abs(exact) > std::numeric_limits<float>::max()) {
    exact = std::copysign(inf, exact);
  }
  if (!std::isfinite(exact)) {
    return actual == exact || (std::isnan(actual) && std::isnan(exact));
  }
  const double denormal =
      single ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  return std::abs(actual - exact) <= relative * std::abs(exact) + absolute + denormal;
}

// Each value fills a row, so that it meets both whole vectors and the loop's scalar end.
constexpr Index row_length = 19;

bool row_agrees(const Tensor& row, double exact, double absolute = 0) {
  const std::vector<double> values = row.to_vector<double>();
  return std::all_of(values.begin(), values.end(), [&](double value) {
    return agrees(value, exact, row.dtype(), rounding_bound(row.dtype()), absolute);
  });
}

double logistic(double x) {
  return 1 / (1 + std::exp(-x));
}

double normal_cdf(double x) {
  return std::erfc(-x / std::numbers::sqrt2) / 2;
}

double at_least(double x, double low) {
  return x < low ? low : x;
}

// The gradient of the sum of `function`'s values.
Tensor slope_of(const std::function<Tensor(const Tensor&)>& function, const Tensor& at) {
  const Tensor x = at.clone().requires_grad_();
  function(x).sum().backward();
  return x.grad();
}

TEST_CASE("functions of one value agree with <cmath> at special values") {
  struct Unary {
    std::string name;
    Tensor (*op)(const Tensor&);
    double (*exact)(double);
    bool cancels = false;  // in its tail, where it is then accurate only relative to 1
  };
  const std::vector<Unary> functions{
      {"abs", abs, std::fabs},
      {"floor", floor, std::floor},
      {"ceil", ceil, std::ceil},
      {"round", round, std::nearbyint},
      {"square", square, [](double x) { return x * x; }},
      {"sqrt", sqrt, std::sqrt},
      {"rsqrt", rsqrt, [](double x) { return 1 / std::sqrt(x); }},
      {"exp", exp, std::exp},
      {"expm1", expm1, std::expm1},
      {"log", log, std::log},
      {"log1p", log1p, std::log1p},
      {"sin", sin, std::sin},
      {"cos", cos, std::cos},
      {"tan", tan, std::tan},
      {"atan", atan, std::atan},
      {"erf", erf, std::erf},
      {"tanh", tanh, std::tanh},
      {"sigmoid", sigmoid, logistic},
      {"relu", relu, [](double x) { return at_least(x, 0); }},
      {"leaky_relu", [](const Tensor& x) { return leaky_relu(x); },
       [](double x) { return x < 0 ? 0.01 * x : x; }},
      {"elu", [](const Tensor& x) { return elu(x); },
       [](double x) { return x < 0 ? std::expm1(x) : x; }},
      {"softplus", softplus, [](double x) { return x > 40 ? x : std::log1p(std::exp(x)); }},
      {"clamp", [](const Tensor& x) { return clamp(x, -1, 2); },
       [](double x) { return x > 2 ? 2 : at_least(x, -1); }},
      {"silu", silu, [](double x) { return x * logistic(x); }, true},
      {"gelu", gelu, [](double x) { return x * normal_cdf(x); }, true},
  };
  for_each_isa_and_dtype([&](DType dtype) {
    for (const Unary& function : functions) {
      for (const double x : special_values(dtype)) {
        const Tensor y = function.op(full({row_length}, x, dtype));
        INFO(concat_text(function.name, "(", x, ") is ", y[0].item(), " and ", y[-1].item()));
        CHECK(row_agrees(y, function.exact(x), function.cancels ? rounding_bound(dtype) : 0));
      }
    }
  });
}

TEST_CASE("activations have the right slopes far from zero") {
  struct Slopes {
    std::string name;
    Tensor (*op)(const Tensor&);
    double left, right;
  };
  const std::vector<Slopes> activations{{"relu", relu, 0, 1},
                                        {"gelu", gelu, 0, 1},
                                        {"silu", silu, 0, 1},
                                        {"softplus", softplus, 0, 1},
                                        {"sigmoid", sigmoid, 0, 0},
                                        {"tanh", tanh, 0, 0},
                                        {"elu", [](const Tensor& x) { return elu(x); }, 0, 1}};
  for_each_isa_and_dtype([&](DType dtype) {
    for (const Slopes& activation : activations) {
      for (const double x : {-3e38, -1e30, -1e4, -100.0, 100.0, 1e4, 1e30, 3e38}) {
        const Tensor slope = slope_of(activation.op, full({row_length}, x, dtype));
        CAPTURE(activation.name, x, slope[0].item());
        CHECK(row_agrees(slope, x < 0 ? activation.left : activation.right, rounding_bound(dtype)));
      }
    }
  });
}

TEST_CASE("functions of two values agree with <cmath> at special values") {
  struct Binary {
    std::string name;
    Tensor (*op)(const Operand&, const Operand&);
    double (*exact)(double, double);
  };
  const std::vector<Binary> functions{
      {"+", operator+, [](double a, double b) { return a + b; }},
      {"-", operator-, [](double a, double b) { return a - b; }},
      {"*", operator*, [](double a, double b) { return a * b; }},
      {"/", operator/, [](double a, double b) { return a / b; }},
      {"pow", pow, std::pow},
      {"maximum", maximum, [](double a, double b) { return std::isnan(b) || b > a ? b : a; }},
      {"minimum", minimum, [](double a, double b) { return std::isnan(b) || b < a ? b : a; }},
      {"==", operator==, [](double a, double b) -> double { return a == b; }},
      {"!=", operator!=, [](double a, double b) -> double { return a != b; }},
      {"<", operator<, [](double a, double b) -> double { return a < b; }},
      {">=", operator>=, [](double a, double b) -> double { return a >= b; }},
  };
  for_each_isa_and_dtype([&](DType dtype) {
    const std::vector<double> values = special_values(dtype);
    const Tensor row = tensor(values).to(dtype);
    for (const Binary& function : functions) {
      const std::vector<double> table = function.op(row.unsqueeze(1), row).to_vector<double>();
      std::string wrong;
      for (std::size_t i = 0; i < table.size(); ++i) {
        const double a = values[i / values.size()];
        const double b = values[i % values.size()];
        if (!agrees(table[i], function.exact(a, b), dtype, rounding_bound(dtype))) {
          wrong = concat_text(a, " ", function.name, " ", b, " is ", table[i]);
        }
      }
      CAPTURE(wrong);
      CHECK(wrong.empty());
    }
  });
}

TEST_CASE("sign, is_nan and is_finite sort the special values") {
  for_each_isa_and_dtype([](DType dtype) {
    for (const double value : special_values(dtype)) {
      const Tensor x = full({row_length}, value, dtype);
      CAPTURE(value);
      CHECK(is_nan(x).sum().item<Index>() == (std::isnan(value) ? row_length : 0));
      CHECK(is_finite(x).sum().item<Index>() == (std::isfinite(value) ? row_length : 0));
      CHECK(row_agrees(sign(x), (value > 0 ? 1 : 0) - (value < 0 ? 1 : 0)));
    }
  });
}

TEST_CASE("a NaN anywhere reaches a reduction's result") {
  for_each_isa_and_dtype([](DType dtype) {
    for (const Index place : {0, 1, 17, 8200, 9000}) {
      const Tensor x = linspace(-1, 1, 9001, dtype);
      x[place].fill_(nan);
      const Tensor columns = x.unsqueeze(1).expand({-1, row_length}).contiguous();
      CAPTURE(place);
      for (const Tensor& y : {x.sum(), x.max(), x.min(), x.var(), x.logsumexp(), softmax(x),
                              columns.max(0), columns.min(0)}) {
        CHECK(row_agrees(y, nan));
      }
      CHECK(x.argmax().item<Index>() == place);
      CHECK(x.argmin().item<Index>() == place);
    }
  });
}

TEST_CASE("softmax and logsumexp neither overflow nor mind -inf") {
  for_each_isa_and_dtype([](DType dtype) {
    const Tensor x = full({row_length}, -inf, dtype);
    CHECK(x.logsumexp().item() == -inf);
    CHECK(x.max().item() == -inf);
    CHECK(x.argmax().item<Index>() == 0);
    x.slice(0, 0, 2).fill_(1e30);
    CHECK(row_agrees(x.logsumexp(), 1e30));
    CHECK(row_agrees(softmax(x).slice(0, 0, 2), 0.5));
    CHECK(softmax(x).slice(0, 2).max().item() == 0);
    CHECK(row_agrees(log_softmax(x).slice(0, 0, 2), -std::numbers::ln2));
    CHECK(row_agrees(log_softmax(x).slice(0, 2), -inf));
    x[3].fill_(inf);
    CHECK(x.logsumexp().item() == inf);
  });
}

TEST_CASE("max-pooling keeps -inf and NaN, and gives a tie's gradient to the first") {
  const PoolOptions options = GENERATE(PoolOptions{2}, PoolOptions{3, 2, 1});
  const auto pool = [&](const Tensor& x) { return max_pool2d(x, options); };
  for_each_isa_and_dtype([&](DType dtype) {
    const Shape shape{1, row_length, 2, 2};
    const Tensor first = tensor({1.0, 0.0, 0.0, 0.0}).reshape({2, 2}).expand(shape);
    for (const double value : {-inf, 0.0, 3.0}) {
      CHECK(row_agrees(pool(full(shape, value, dtype)), value));
      CHECK(relative_error(slope_of(pool, full(shape, value, dtype)), first) == 0);
    }
    for (Index place = 0; place < 4; ++place) {
      const Tensor x = zeros(shape, dtype);
      x.flatten(2).select(2, place).fill_(nan);
      CHECK(row_agrees(pool(x), nan));
      CHECK(row_agrees(adaptive_max_pool2d(x, 1), nan));
    }
  });
}

TEST_CASE("gradients at kinks and at zero are PyTorch's") {
  const Tensor zero = zeros({1});
  CHECK(slope_of(relu, zero).item() == 0);
  CHECK(slope_of([](const Tensor& x) { return abs(x); }, zero).item() == 0);
  CHECK(slope_of([](const Tensor& x) { return leaky_relu(x, 0.25); }, zero).item() == 0.25);
  CHECK(slope_of([](const Tensor& x) { return clamp(x, 0, 1); }, zero).item() == 1);
  CHECK(slope_of([](const Tensor& x) { return maximum(x, 0); }, zero).item() == 0.5);
  CHECK(slope_of([](const Tensor& x) { return pow(x, 0); }, zero).item() == 0);
  CHECK(slope_of([](const Tensor& x) { return pow(0, x + 2); }, zero).item() == 0);
  CHECK(slope_of([](const Tensor& x) { return sqrt(x); }, zero).item() == inf);
  CHECK(slope_of([](const Tensor& x) { return x.std(); }, ones({2}))[0].item() == 0);
  CHECK(slope_of(softplus, zero).item() == 0.5);
}

TEST_CASE("gradients keep their digits where the function is nearly flat") {
  const auto slope = [](Tensor (*op)(const Tensor&), double x) {
    return slope_of(op, full({row_length}, x));
  };
  CHECK(row_agrees(slope(expm1, -20), std::exp(-20.0)));
  CHECK(row_agrees(slope(softplus, -20), logistic(-20)));
  CHECK(row_agrees(slope(sigmoid, -20), logistic(-20) * logistic(20)));
}

TEST_CASE("cross-entropy is finite for huge logits, and for -inf in a wrong class") {
  for_each_isa_and_dtype([](DType dtype) {
    const Tensor logits = tensor({1e4, -1e4, 0.0, -inf, 0.0, 0.0}, dtype).reshape({2, 3});
    const Tensor labels = tensor({1, 2});
    const Tensor slope = tensor({0.5, -0.5, 0.0, 0.0, 0.25, -0.25}).reshape({2, 3});
    const std::vector<std::function<Tensor(const Tensor&)>> losses{
        [&](const Tensor& x) { return cross_entropy(x, labels); },
        [&](const Tensor& x) { return cross_entropy(x, labels, {.weight = ones({3})}); },
        [&](const Tensor& x) {
          return cross_entropy(x, labels, {.reduction = Reduction::sum}) / 2;
        },
        [&](const Tensor& x) { return cross_entropy(x, one_hot(labels, 3, dtype)); }};
    for (const auto& loss : losses) {
      CHECK(row_agrees(loss(logits), (2e4 + std::numbers::ln2) / 2));
      CHECK(relative_error(slope_of(loss, logits), slope) <= rounding_bound(dtype));
    }
  });
}

TEST_CASE("binary cross-entropy is finite at probabilities of 0 and 1, and for huge logits") {
  for_each_isa_and_dtype([](DType dtype) {
    const Tensor target = tensor({0.0, 1.0, 0.0, 1.0}, dtype);
    const Tensor certain = tensor({0.0, 0.0, 1.0, 1.0}, dtype);
    const auto loss = [&](const Tensor& p) {
      return binary_cross_entropy(p, target, Reduction::none);
    };
    CHECK(loss(certain).to_vector<double>() == std::vector<double>{0, 100, 100, 0});
    CHECK(relative_error(slope_of(loss, certain), tensor({0.0, -1e12, 1e12, 0.0})) <= 1e-6);

    const auto of_logits = [&](const Tensor& x) {
      return binary_cross_entropy_with_logits(x, target, Reduction::none);
    };
    for (const double size : {1e4, 1e30}) {
      const Tensor logits = (2 * certain - 1) * size;
      CHECK(relative_error(of_logits(logits), tensor({0.0, size, size, 0.0}, dtype)) == 0);
      CHECK(relative_error(slope_of(of_logits, logits), certain - target) <= rounding_bound(dtype));
    }
  });
}

TEST_CASE("a label of no weight costs nothing, even where its logit is masked") {
  for_each_isa_and_dtype([](DType dtype) {
    const Tensor logits = tensor({-inf, 0.0, 0.0}, dtype).expand({2, 3}).contiguous();
    const auto loss = [](const Tensor& x) {
      return cross_entropy(x, tensor({0, 1}), {.weight = tensor({0.0, 1.0, 1.0})});
    };
    CHECK(row_agrees(loss(logits), std::numbers::ln2));
    CHECK(relative_error(slope_of(loss, logits), tensor({{0.0, 0.0, 0.0}, {0.0, -0.5, 0.5}})) <=
          rounding_bound(dtype));
  });
}

TEST_CASE("an infinite logit costs nothing on the right side, and infinity on the wrong one") {
  for_each_isa_and_dtype([](DType dtype) {
    const auto rows = [&](const Tensor& values) {
      return values.to(dtype).expand({row_length, 4}).contiguous();
    };
    const Tensor logits = rows(tensor({-inf, inf, inf, -inf}));
    const auto loss = [&](const Tensor& x) {
      return binary_cross_entropy_with_logits(x, rows(tensor({0, 1, 0, 1})), Reduction::none);
    };
    CHECK(relative_error(loss(logits), rows(tensor({0.0, 0.0, inf, inf}))) == 0);
    CHECK(relative_error(slope_of(loss, logits), rows(tensor({0, 0, 1, -1}))) <=
          rounding_bound(dtype));
    CHECK(is_nan(loss(logits * nan)).all().item<bool>());

    const Tensor weight = ones({1}, dtype).requires_grad_();
    binary_cross_entropy_with_logits(tensor({-inf, inf}, dtype), tensor({0, 1}), Reduction::sum,
                                     weight)
        .backward();
    CHECK(weight.grad().item() == 0);
  });
}

}  // namespace
}  // namespace gradus::testing
