// What the element-wise rules compute.
#include <algorithm>
#include <cfenv>
#include <limits>

#include "optim/runs.hpp"

namespace gradus::testing {
namespace {

// Each step rounds the parameter once or twice, and the errors add up like a random walk.
double bound_after(Index steps, DType dtype) {
  const double unit = dtype == DType::f32 ? std::numeric_limits<float>::epsilon()
                                          : std::numeric_limits<double>::epsilon();
  return rounding_bound(dtype) + 2 * unit * std::sqrt(steps);
}

void check_same_path(const std::string& first, const std::string& second) {
  constexpr Index steps = 200;
  manual_seed(1);
  const Tensor start = 0.1 * randn({37});
  const Tensor gradients = randn({steps, 37}) + 0.3;
  CAPTURE(first, second);
  for_each_isa_and_dtype([&](DType dtype) {
    const Tensor expected = path_of(second, start.to(dtype), gradients);
    CHECK(relative_error(path_of(first, start.to(dtype), gradients), expected, 0) <=
          bound_after(steps, dtype));
  });
}

// Whether arithmetic on this thread still gives and accepts denormal numbers.
bool has_denormals() {
  volatile float smallest_normal = std::numeric_limits<float>::min();
  volatile float denormal = smallest_normal / 4;
  return denormal * 4 == smallest_normal;
}

TEST_CASE("each rule follows PyTorch, or its paper's equations, for 300 steps") {
  const TensorMap fixture = read_fixture("rules");
  const std::vector<Index> steps = fixture.at("steps").to_vector<Index>();
  const optim::RunLength length{fixture.at("length")[0].item<Index>(),
                                fixture.at("length")[1].item<Index>()};
  const TensorMap paths = under_prefix("path ", fixture);
  for_each_isa_and_dtype([&](DType dtype) {
    for (const auto& entry : paths) {
      const Tensor path =
          path_of(entry.first, fixture.at("start").to(dtype), fixture.at("gradients"), length);
      for (Index i = 0; i < std::ssize(steps); ++i) {
        CAPTURE(entry.first, steps[i]);
        CHECK(relative_error(path[steps[i] - 1], entry.second[i], 0) <=
              bound_after(steps[i], dtype));
      }
    }
  });
}

TEST_CASE("special settings turn one rule into another") {
  check_same_path("rmsprop-variant:gamma=1", "adagrad");
  check_same_path("sc-rmsprop:gamma=1", "sc-adagrad");
  check_same_path("lpsgd:lr=0.01,p_max=2", "sgd");
  check_same_path("lpsgd:lr=0.001,p_max=1e18,eps=0,epochs=1", "signsgd");
  check_same_path("lpsgdm:beta=0,weight_decay=0", "lpsgd");
  check_same_path("adamw:weight_decay=0", "adam");
  check_same_path("lion:lr=0.001,beta1=0", "signsgd");
}

TEST_CASE("as p_max grows, the first epoch of lpsgd tends to signsgd") {
  const Tensor gradients = tensor({0.01, -0.3, 5.0}, DType::f64).unsqueeze(0);
  const Tensor start = zeros({3}, DType::f64);
  for (const double p : {10.0, 100.0, 1e4}) {
    // A step has the size |g|^(1 / (p - 1)), and |log g| is below 5.
    const Tensor path = path_of(concat_text("lpsgd:lr=1,p_max=", p), start, gradients);
    CHECK(relative_error(path, path_of("signsgd:lr=1", start, gradients)) < 5 / (p - 1));
  }
}

TEST_CASE("p changes by the epoch of the optimizer's own count, and ends at 2") {
  // With p = 6, 4 and 2, a gradient of 1/2^15 gives steps of 1/2^3, 1/2^5 and 1/2^15.
  const Tensor gradients = full({8, 1}, 0x1p-15);
  const Tensor early = parameter(zeros({1}, DType::f64));
  const Tensor late = parameter(zeros({1}, DType::f64));
  optim::Lpsgd optimizer({early, late}, {.lr = 1, .eps = 0, .epochs = 3, .steps_per_epoch = 2});
  CHECK_THAT(take_steps(optimizer, early, gradients.slice(0, 0, 2))[-1].item(),
             WithinRel(-2 * 0x1p-3, 1e-14));
  CHECK_THAT(take_steps(optimizer, late, gradients.slice(0, 0, 2))[-1].item(),
             WithinRel(-2 * 0x1p-5, 1e-14));
  CHECK_THAT(take_steps(optimizer, late, gradients)[-1].item(),
             WithinRel(-2 * 0x1p-5 - 8 * 0x1p-15, 1e-14));
}

TEST_CASE("a traced update computes what the kernel computes") {
  const TensorMap fixture = read_fixture("rules");
  const Tensor gradients = fixture.at("gradients").slice(0, 0, 25).slice(1, -1);
  for (const auto& entry : under_prefix("path ", fixture)) {
    const Tensor trained = parameter(ones({1}, DType::f64));
    optim::ElementwiseOptimizer optimizer({trained}, optim::make_rule(entry.first, usual_length));
    const auto rule = optim::make_rule(entry.first, usual_length);
    double x = 1;
    std::vector<double> state(rule->slots().size());
    for (Index t = 1; t <= gradients.size(0); ++t) {
      CAPTURE(entry.first, t);
      const optim::Trace trace =
          rule->trace(optimizer.lr(), {t, t}, x, gradients[t - 1].item(), state);
      take_steps(optimizer, trained, gradients.slice(0, t - 1, t));
      const auto last_line = [&](const std::string& name) {
        const auto line =
            std::find_if(trace.rbegin(), trace.rend(),
                         [&](const optim::TraceLine& other) { return other.name == name; });
        REQUIRE(line != trace.rend());
        return line->value;
      };
      CHECK_THAT(x, WithinRel(trained.item(), 1e-13));
      CHECK(last_line("x") == x);
      for (std::size_t slot = 0; slot < state.size(); ++slot) {
        CHECK_THAT(state[slot], WithinRel(Tensor(optimizer.state_of(0).slots[slot]).item(), 1e-13));
        CHECK(last_line(rule->slots()[slot]) == state[slot]);
      }
    }
  }
}

TEST_CASE("a trace shows each line in symbols and in numbers") {
  double x = 1;
  std::vector<double> v{9};
  const optim::Trace trace = optim::make_rule("adagrad:eps=5")->trace(0.5, {2, 2}, x, 4, v);
  REQUIRE(trace.size() == 2);
  CHECK(trace[0].name == "v");
  CHECK(trace[0].value == 25);
  CHECK(trace[1].symbols == "x - lr * g / (sqrt(v) + eps)");
  CHECK(trace[1].numbers == "1 - 0.5 * 4 / (sqrt(25) + 5)");
  CHECK(trace[1].value == 0.8);
}

TEST_CASE("every rule stays finite with gradients of 0, 1e-30 and 1e15") {
  for_each_isa_and_dtype([](DType dtype) {
    for (const std::string& rule : elementwise_rules()) {
      for (const double size : {0.0, 1e-30, 1e15, -1e15}) {
        const Tensor x = parameter(ones({19}, dtype));
        const auto optimizer = optim::make(rule, {x}, usual_length);
        take_steps(*optimizer, x, cat({full({25, 19}, size), zeros({5, 19})}));
        CAPTURE(rule, size);
        CHECK(is_finite(x).all().item<bool>());
        for (const auto& entry : optimizer->state_dict()) {
          CHECK(is_finite(entry.second).all().item<bool>());
        }
      }
    }
  });
}

TEST_CASE("every rule passes a NaN gradient on, to that element alone") {
  const Tensor gradients = ones({2, 19});
  gradients[1][2].fill_(std::nan(""));
  for_each_isa_and_dtype([&](DType dtype) {
    for (const std::string& rule : elementwise_rules()) {
      CAPTURE(rule);
      CHECK(equal(is_nan(path_of(rule, ones({19}, dtype), gradients)), is_nan(gradients)));
    }
  });
}

TEST_CASE("Adam adds eps after the bias correction") {
  for_each_isa_and_dtype([](DType dtype) {
    const Tensor path =
        path_of("adam:lr=1,eps=1e-8", zeros({19}, dtype), full({1, 19}, 1e-8, dtype));
    CHECK(relative_error(path, full({1, 19}, -0.5)) <= rounding_bound(dtype));
  });
}

TEST_CASE("decaying state reaches exactly 0, and the host keeps its floating-point mode") {
  const int rounding = std::fegetround();
  REQUIRE(has_denormals());
  for (const Isa isa : available_isas()) {
    const UseIsa use(isa);
    for (const char* rule :
         {"sgd:momentum=0.9", "adam:beta2=0.9", "rmsprop", "lpsgdm", "adadelta"}) {
      const Tensor x = parameter(ones({19}));
      const auto optimizer = optim::make(rule, {x}, usual_length);
      take_steps(*optimizer, x, cat({ones({1, 19}), zeros({2000, 19})}));
      CAPTURE(to_text(isa), rule);
      CHECK(has_denormals());
      CHECK(std::fegetround() == rounding);
#if defined(__x86_64__) || defined(__aarch64__)  // other processors keep their denormals
      for (const auto& entry : under_prefix("rule.0.", optimizer->state_dict())) {
        CHECK(entry.second.to_vector<float>() == std::vector<float>(19, 0));
      }
#endif
    }
  }
}

TEST_CASE("a large parameter moves as its elements would alone, at any thread count", "[threads]") {
  constexpr Index copies = 1500;
  manual_seed(1);
  const Tensor start = randn({37});
  const Tensor gradients = randn({3, 37});
  for (const std::string& rule : elementwise_rules()) {
    const auto large_path = [&](int threads) {
      const UseThreads use(threads);
      return path_of(rule, start.expand({copies, 37}),
                     gradients.unsqueeze(1).expand({3, copies, 37}));
    };
    CAPTURE(rule);
    const Tensor serial = large_path(1);
    const Tensor alone = path_of(rule, start, gradients).unsqueeze(1).expand(serial.shape());
    CHECK(relative_error(serial, alone) <= rounding_bound(DType::f32));
    CHECK(equal(large_path(2), serial));
    CHECK(equal(large_path(3), serial));
  }
}

// The worst error of `fast` relative to `exact`, from `first` to `last`.
double worst_error(double first, double last, const std::function<float(float)>& fast,
                   const std::function<double(double)>& exact) {
  constexpr int count = 20'000;
  double worst = 0;
  for (int i = 0; i <= count; ++i) {
    const double share = static_cast<double>(i) / count;
    // Positive ranges span many decades, so they are spaced evenly in the logarithm.
    const auto x = static_cast<float>(first > 0 ? first * std::pow(last / first, share)
                                                : std::lerp(first, last, share));
    const double error = fast(x) == exact(x) ? 0 : std::abs(fast(x) / exact(x) - 1);
    worst = std::isnan(error) ? error : std::max(worst, error);
  }
  return worst;
}

using Float = optim::Real<float>;

TEST_CASE("the fast exp, log and pow agree with <cmath>") {
  const auto exact_exp = [](double x) { return std::exp(x); };
  const auto fast_exp = [](float x) { return exp(Float(x)).value; };
  const auto exact_log = [](double x) { return std::log(x); };
  const auto fast_log = [](float x) { return log(Float(x)).value; };
  CHECK(worst_error(-126, 127, optim::fast::exp2, [](double x) { return std::exp2(x); }) < 1e-6);
  CHECK(worst_error(-10, 10, fast_exp, exact_exp) < 1e-6);
  CHECK(worst_error(1.2e-38, 3e38, fast_log, exact_log) < 1e-6);
  CHECK(worst_error(0.5, 2, fast_log, exact_log) < 1e-6);

  // Rounding a base-2 exponent of up to 128 to a float alone moves the power by up to 3e-6.
  CHECK(worst_error(-87, 88, fast_exp, exact_exp) < 1e-5);
  for (const float rho : {0.0F, 0.3F, 0.8F, 0.99F, -1.0F}) {
    const auto fast_pow = [=](float x) { return optim::fast::pow(x, rho); };
    const auto exact_pow = [=](double x) { return std::pow(x, double{rho}); };
    CAPTURE(rho);
    CHECK(worst_error(1e-2, 1e2, fast_pow, exact_pow) < 1e-6);
    CHECK(worst_error(1e-37, 1e37, fast_pow, exact_pow) < 1e-5);
  }
}

TEST_CASE("the fast exp, log and pow give <cmath>'s special values") {
  constexpr float inf = std::numeric_limits<float>::infinity();
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const auto same = [](Float fast, float exact) {
    return fast.value == exact || (std::isnan(fast.value) && std::isnan(exact));
  };
  for (const float x : {-inf, -1e30F, -200.0F, 0.0F, 200.0F, 1e30F, inf, nan}) {
    CAPTURE(x);
    CHECK(same(exp(Float(x)), std::exp(x)));
  }
  for (const float x : {-inf, -1.0F, 0.0F, 1.0F, inf, nan}) {
    CAPTURE(x);
    CHECK(same(log(Float(x)), std::log(x)));
  }
  const std::vector<std::pair<float, float>> powers{{0, 0},  {0, 0.8},   {0, -1},   {1, 1e30},
                                                    {5, 0},  {inf, 0.5}, {inf, -1}, {nan, 0.5},
                                                    {-2, 3}, {-2, 2},    {-2, -1},  {-2, 0.5}};
  for (const auto& power : powers) {
    CAPTURE(power.first, power.second);
    CHECK(same(pow(Float(power.first), Float(power.second)), std::pow(power.first, power.second)));
  }
}

TEST_CASE("no eps is so small that a tiny gradient gives a step that is not finite") {
  std::vector<std::string> rules{"rmsprop-variant:delta=0", "adadelta:eps=1e-310",
                                 "sc-adagrad:xi2=1e-310", "sc-rmsprop:xi2=1e-310"};
  for (const char* name :
       {"adam", "adamw", "adamax", "nadam", "radam", "adagrad", "rmsprop", "lpsgd", "lpsgdm"}) {
    rules.insert(rules.end(), {concat_text(name, ":eps=0"), concat_text(name, ":eps=1e-50")});
  }
  const Tensor gradients = tensor({0.0, 1e-30, -1e-200}, DType::f64).expand({8, 3});
  for (const std::string& rule : rules) {
    CAPTURE(rule);
    for_each_isa_and_dtype([&](DType dtype) {
      const Tensor path = path_of(rule, zeros({3}, dtype), gradients);
      CHECK(is_finite(path).all().item<bool>());
      CHECK(path[-1][0].item() == 0);
    });
    const auto traced = optim::make_rule(rule, usual_length);
    const std::vector<double> state(traced->slots().size());
    CHECK(optim::explain_step(*traced, 1, {1, 1}, 0, 0, state).theta == 0);
  }
}

TEST_CASE("without its bias correction, Adam's first step is (1 - beta1) / sqrt(1 - beta2) long") {
  const std::string name = GENERATE("adam", "adamw");
  const Tensor x = parameter(zeros({1}, DType::f64));
  const auto optimizer =
      optim::make(name + ":lr=1,beta1=0.5,beta2=0.99,eps=0,bias_correction=0", {x});
  take_steps(*optimizer, x, full({1, 1}, 3, DType::f64));
  CHECK_THAT(x.item(), WithinRel(-5, 1e-14));
  CHECK_THAT(optimizer->describe(), mentions("bias_correction=0"));
  CHECK_THAT(optim::make(name, {x})->describe(), !mentions("bias_correction"));
}

}  // namespace
}  // namespace gradus::testing
