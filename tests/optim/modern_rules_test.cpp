// The rules that need shapes, a loss or curvature, and what holds for every optimizer.
#include <set>

#include "optim/runs.hpp"
#include "support/values.hpp"

namespace gradus::testing {
namespace {

// The noisy convex problem of tests/parity/modern_problem.py.
struct Problem {
  explicit Problem(DType dtype) {
    Index first = 0;
    for (const Shape& shape :
         {Shape{5, 5}, Shape{3, 7}, Shape{6, 2}, Shape{3, 2, 2, 2}, Shape{5}}) {
      const Tensor values = facts.at("start").slice(0, first, first + shape.product());
      parameters.push_back(parameter(values.reshape(shape).to(dtype)));
      first += shape.product();
    }
  }

  Tensor joined() const {
    std::vector<Tensor> parts(parameters.size());
    std::ranges::transform(parameters, parts.begin(), [](const Tensor& x) { return x.flatten(); });
    return cat(parts).to(DType::f64);
  }

  Tensor loss(Index t) const {
    const Tensor v = joined();
    const Tensor miss = v - facts.at("targets")[t - 1].to(DType::f64);
    return (facts.at("curvature") * square(miss)).sum() / 2 +
           log(1 + exp((facts.at("mixing") * v).sum(1))).sum();
  }

  TensorMap facts = read_fixture("modern_torch");
  std::vector<Tensor> parameters;
};

TensorMap references(const std::string& prefix) {
  TensorMap all = under_prefix(prefix, read_fixture("modern_torch"));
  all.merge(under_prefix(prefix, read_fixture("modern_optax")));
  return all;
}

TEST_CASE("every rule has an outside reference") {
  std::set<std::string> covered{"lbfgs"};  // in lbfgs_test.cpp
  for (const TensorMap& paths :
       {references("path "), under_prefix("path ", read_fixture("rules"))}) {
    for (const auto& entry : paths) {
      covered.insert(Spec::parse(entry.first).name);
    }
  }
  for (const HelpEntry& rule : optim::optimizer_help()) {
    CAPTURE(rule.name);
    CHECK(covered.contains(rule.name));
  }
}

// No reference moves by more than 1e-10 when its start moves by 1e-15.
TEST_CASE("each modern rule follows PyTorch, Optax or its paper's equations, for 100 steps") {
  const TensorMap averages = references("average ");
  for (const Isa isa : available_isas()) {
    const UseIsa use(isa);
    for (const auto& entry : references("path ")) {
      const std::string& text = entry.first;
      const Problem problem(DType::f64);
      const std::vector<Tensor>& all = problem.parameters;
      // SOAP's first basis is arbitrary unless the matrix is square.
      const auto optimizer =
          optim::make(text, text.starts_with("soap") ? std::vector{all[0], all[4]} : all);
      const std::vector<Index> recorded = problem.facts.at("steps").to_vector<Index>();
      for (Index t = 1, row = 0; t <= recorded.back(); ++t) {
        step_on(*optimizer, [&] { return problem.loss(t); });
        if (t == recorded[row]) {
          CAPTURE(to_text(isa), text, t);
          CHECK(relative_error(problem.joined(), entry.second[row++], 0) <= 1e-9);
        }
      }
      CAPTURE(text);
      REQUIRE(optimizer->eval() == averages.contains(text));
      if (averages.contains(text)) {
        CHECK(relative_error(problem.joined(), averages.at(text), 0) <= 1e-9);
      }
    }
  }
}

TEST_CASE("one step of Newton's method solves a quadratic") {
  const Tensor a =
      tensor({4.0, 1.0, 0.0, 1.0, 3.0, -1.0, 0.0, -1.0, 200.0}, DType::f64).reshape({3, 3});
  const Tensor best = tensor({1.0, -2.0, 0.5}, DType::f64);
  const Tensor x = parameter(zeros({3}, DType::f64));
  optim::Newton newton({x});
  step_on(newton, [&] { return ((a * (x - best)).sum(1) * (x - best)).sum(); });
  CHECK(relative_error(x, best) < 1e-9);
}

TEST_CASE("with no accumulation, Shampoo's step is U Vᵀ, and Muon's is near it") {
  // The gradient is a rotation by 30 degrees, times the singular values 5 and 0.5.
  const double c = std::sqrt(0.75);
  const Tensor rotation = tensor({c, -0.5, 0.5, c}, DType::f64).reshape({2, 2});
  const Tensor gradient =
      matmul(rotation, tensor({5.0, 0.0, 0.0, 0.5}, DType::f64).reshape({2, 2}));
  const auto step_of = [&](const char* text) {
    return -path_of(text, zeros({2, 2}, DType::f64), gradient.unsqueeze(0))[0];
  };
  CHECK(relative_error(step_of("shampoo:lr=1,beta1=0,beta2=0,eps=0,graft=0"), rotation) < 1e-12);
  CHECK(relative_error(step_of("muon:lr=1"), rotation) < 0.35);
}

TEST_CASE("Muon in f32 stays near f64, even where one direction dominates") {
  manual_seed(1);
  for (const double noise : {1.0, 1e-2}) {
    const Tensor gradient =
        (matmul(randn({96, 1}), randn({1, 200})) + noise * randn({96, 200})).unsqueeze(0);
    const Tensor exact = path_of("muon:lr=1", zeros({96, 200}, DType::f64), gradient);
    CAPTURE(noise);
    CHECK(relative_error(path_of("muon:lr=1", zeros({96, 200}), gradient), exact, 0) <
          0.01);  // as bf16 is
  }
}

TEST_CASE("in a model, Muon leaves embeddings, the first convolution and the head to AdamW") {
  const nn::Embedding table(5, 4);
  const nn::Linear hidden(4, 4);
  const nn::Sequential text{table, hidden, nn::Linear(4, 2)};
  const nn::Sequential pictures =
      nn::make("conv:2,3 conv:2,3 flatten linear:4 linear", {1, 6, 6}, 3);
  const auto outer_keys = [](const nn::Sequential& model) {
    const auto optimizer = optim::make("muon", model);
    std::ranges::for_each(model.parameters(), [](const Tensor& x) { x.set_grad(ones_like(x)); });
    optimizer->step();
    std::set<std::string> keys;
    for (const auto& [key, x] : model.named_parameters()) {
      if (x.dim() > 1 && optimizer->slots_of(*optimizer->place_of(x))[1].values.dim() > 0) {  // v
        keys.insert(key);
      }
    }
    return keys;
  };
  CHECK(outer_keys(text) == std::set<std::string>{"0.weight", "2.weight"});
  CHECK(outer_keys(pictures) == std::set<std::string>{"0.weight", "4.weight"});
}

TEST_CASE("every optimizer stays finite with gradients of 0, 1e-30 and 1e15") {
  for_each_isa_and_dtype([](DType dtype) {
    for (const std::string& text : all_optimizers()) {
      for (const double size : {0.0, 1e-30, 1e15, -1e15}) {
        const std::vector<Tensor> x{parameter(ones({3, 5}, dtype)), parameter(zeros({5}, dtype))};
        const auto optimizer = optim::make(text, x, usual_length);
        for (Index t = 0; t < 30; ++t) {
          // Its value stays at 1, while its gradient has this size.
          const auto slope = [&](const Tensor& w) {
            return (w - w.detach()).sum() * (t < 25 ? size : 0);
          };
          step_on(*optimizer, [&] { return 1 + slope(x[0]) + slope(x[1]); });
        }
        CAPTURE(text, size);
        CHECK(is_finite(optim::parameters_to_vector(x)).all().item<bool>());
        for (const auto& entry : optimizer->state_dict()) {
          CAPTURE(entry.first);
          CHECK(is_finite(entry.second).all().item<bool>());
        }
      }
    }
  });
}

// The first is large enough for several tasks.
std::vector<Tensor> various_parameters() {
  manual_seed(1);
  return {parameter(randn({72, 300})), parameter(randn({4, 3, 2, 2}).permute({0, 3, 1, 2})),
          parameter(zeros({7})), parameter(ones({})), parameter(ones({0, 3}))};
}

void train(optim::Optimizer& optimizer, Index steps) {
  for (Index i = 0; i < steps; ++i) {
    step_on(optimizer, [&] {
      manual_seed(optimizer.steps_taken());
      Tensor loss = zeros({});
      for (const Tensor& x : optimizer.parameters()) {
        loss = loss + softplus(x * randn(x.shape()) + 0.1 * square(x)).sum() / 100;
      }
      return loss;
    });
  }
}

TEST_CASE("every optimizer resumes with the same bits, at any thread count", "[threads]") {
  for (const std::string& given : all_optimizers()) {
    const bool iterates = given == "newton" || given == "lbfgs";
    const bool renews = given == "shampoo" || given == "soap";
    const std::string text = given + (iterates ? ":max_iter=3"
                                      : renews ? ":every=3,max_side=100"
                                               : "");
    const auto make = [&] { return optim::make(text, various_parameters(), usual_length); };
    const auto unbroken = make();
    const auto stopped = make();
    {
      const UseThreads use(1);
      train(*unbroken, 5);
    }
    const UseThreads use(3);
    train(*stopped, 2);
    const auto resumed = make();
    optim::vector_to_parameters(optim::parameters_to_vector(stopped->parameters()),
                                resumed->parameters());
    TensorMap saved = stopped->state_dict();
    for (auto& entry : saved) {
      entry.second = entry.second.contiguous();  // as a file has it
    }
    resumed->load_state_dict(saved);
    train(*resumed, 3);
    CAPTURE(text);
    CHECK(equal(optim::parameters_to_vector(resumed->parameters()),
                optim::parameters_to_vector(unbroken->parameters())));
    CHECK(identical(resumed->state_dict(), unbroken->state_dict()));
  }
}

TEST_CASE("following an element changes no bit, and its last line is its new value") {
  for (const std::string& text : all_optimizers()) {
    const auto path = [&](bool follows) {
      manual_seed(1);
      const Tensor x = parameter(randn({9, 11}));
      const auto optimizer = optim::make(text, {x}, usual_length);
      for (Index t = 0; t < 4; ++t) {
        const auto element = std::make_shared<optim::Followed>(x, 13);
        if (follows) {
          optimizer->follow(element);
        }
        step_on(*optimizer, [&] { return softplus(x * x).mean(); });
        CAPTURE(text, t);
        CHECK_THAT(explain_step(*optimizer, *element).theta,
                   WithinAbs(x[1][2].item(), 1e-5 * std::abs(element->before)));
      }
      return x;
    };
    CAPTURE(text);
    CHECK(equal(path(true), path(false)));
  }
}

TEST_CASE("a rule that needs second derivatives says so to a closure that has none") {
  const Tensor x = parameter(ones({2}));
  optim::Sophia sophia({x});
  CHECK_THROWS_WITH(sophia.step(), mentions("step(closure)"));
  const auto by_hand = [&] {
    x.set_grad(ones({2}));
    return ones({});
  };
  CHECK_THROWS_WITH(sophia.step(by_hand), mentions("backward()"));
  CHECK(equal(x, ones({2})));
}

}  // namespace
}  // namespace gradus::testing
