// Hessian-vector products and Lanczos, against a Hessian that shares no code with them.
#include <cmath>

#include "gradus/lab.hpp"
#include "support/catch.hpp"

using namespace gradus;

namespace {

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;

// A value with its exact derivatives along two directions, and along both.
struct Jet {
  double value = 0, u = 0, v = 0, uv = 0;

  Jet operator+(const Jet& b) const { return {value + b.value, u + b.u, v + b.v, uv + b.uv}; }
  Jet operator*(const Jet& b) const {
    return {value * b.value, u * b.value + value * b.u, v * b.value + value * b.v,
            uv * b.value + u * b.v + v * b.u + value * b.uv};
  }
  Jet through(double f, double slope, double bend) const {
    return {f, slope * u, slope * v, slope * uv + bend * u * v};
  }
};

constexpr Index samples = 70;  // more than one batch, and the last is short
constexpr Index inputs = 3;
constexpr Index hidden = 4;
constexpr Index classes = 3;

// "linear:4 ACTIVATION linear" under cross-entropy.
struct Network {
  explicit Network(const std::string& activation) : smooth(activation == "tanh") {
    manual_seed(7);
    model.add(
        nn::make(concat_text("linear:", hidden, " ", activation, " linear"), {inputs}, classes));
    model.to(DType::f64);
    x = randn({samples, inputs}, DType::f64);
    labels = randint(0, classes, {samples});
  }

  Jet activate(const Jet& z) const {
    const double t = std::tanh(z.value);
    if (smooth) {
      return z.through(t, 1 - t * t, -2 * t * (1 - t * t));
    }
    return z.value > 0 ? z : Jet();
  }

  Jet loss(const std::vector<Jet>& weights) const {
    Jet total;
    for (Index sample = 0; sample < samples; ++sample) {
      const Jet* next = weights.data();
      const auto linear = [&](const std::vector<Jet>& in, Index outputs) {
        std::vector<Jet> out(outputs);
        for (Jet& sum : out) {
          for (const Jet& value : in) {
            sum = sum + value * *next++;
          }
        }
        for (Jet& sum : out) {
          sum = sum + *next++;
        }
        return out;
      };
      const double* row = &x.span<double>()[sample * inputs];
      std::vector<Jet> units = linear({{row[0]}, {row[1]}, {row[2]}}, hidden);
      std::ranges::transform(units, units.begin(), [&](const Jet& z) { return activate(z); });
      const std::vector<Jet> logits = linear(units, classes);
      Jet sum;
      for (const Jet& z : logits) {
        sum = sum + z.through(std::exp(z.value), std::exp(z.value), std::exp(z.value));
      }
      total = total + sum.through(std::log(sum.value), 1 / sum.value, -std::pow(sum.value, -2)) +
              Jet{-1} * logits[labels.span<Index>()[sample]];
    }
    return total * Jet{1.0 / samples};
  }

  Matrix exact_hessian() const {
    const Vector at = optim::parameters_to_vector(model.parameters()).to_vector<double>();
    Matrix hessian(at.size());
    for (std::size_t i = 0; i < at.size(); ++i) {
      for (std::size_t j = 0; j < at.size(); ++j) {
        std::vector<Jet> weights;
        weights.reserve(at.size());
        for (std::size_t k = 0; k < at.size(); ++k) {
          weights.push_back({at[k], k == i ? 1.0 : 0, k == j ? 1.0 : 0});
        }
        hessian[i].push_back(loss(weights).uv);
      }
    }
    return hessian;
  }

  lab::Hessian hessian() { return {model, Dataset(x, labels)}; }

  bool smooth;
  nn::Sequential model;
  Tensor x, labels;
};

double largest_error(Network& network) {
  const Matrix exact = network.exact_hessian();
  lab::Hessian hessian = network.hessian();
  REQUIRE(hessian.size() == std::ssize(exact));
  const Tensor axes = 3 * eye(hessian.size(), DType::f64);
  double largest = 0;
  for (Index i = 0; i < hessian.size(); ++i) {
    largest = std::max(largest, abs(hessian.times(axes[i]) / 3 - tensor(exact[i])).max().item());
  }
  return largest;
}

// By Sylvester's law, they are as many as the negative pivots of the matrix less x.
Index eigenvalues_below(Matrix a, double x) {
  Index count = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    const double pivot = a[k][k] - x;
    count += pivot < 0 ? 1 : 0;
    for (std::size_t i = k + 1; i < a.size(); ++i) {
      for (std::size_t j = k + 1; j < a.size(); ++j) {
        a[i][j] -= a[i][k] * a[k][j] / pivot;
      }
    }
  }
  return count;
}

lab::Spectrum of_diagonal(const Tensor& diagonal, const lab::LanczosOptions& options) {
  return lab::estimate_spectrum([&](const Tensor& v) { return diagonal * v; }, diagonal.numel(),
                                options);
}

}  // namespace

TEST_CASE("products and extreme eigenvalues are those of the exact Hessian") {
  Network network(GENERATE("relu", "tanh"));
  CHECK(largest_error(network) < 1e-14);

  const Matrix exact = network.exact_hessian();
  lab::Hessian hessian = network.hessian();
  const lab::Spectrum spectrum = lab::estimate_spectrum(hessian, {.steps = 100});
  CHECK(spectrum.smallest().value < -0.01);
  CHECK(eigenvalues_below(exact, spectrum.smallest().value - 1e-6) == 0);
  CHECK(eigenvalues_below(exact, spectrum.smallest().value + 1e-6) > 0);
  CHECK(eigenvalues_below(exact, spectrum.largest().value - 1e-6) < hessian.size());
  CHECK(eigenvalues_below(exact, spectrum.largest().value + 1e-6) == hessian.size());
}

TEST_CASE("the quadrature counts the exact Hessian's eigenvalues") {
  Network network(GENERATE("relu", "tanh"));
  const Matrix exact = network.exact_hessian();
  lab::Hessian hessian = network.hessian();
  const lab::Spectrum spectrum = lab::estimate_spectrum(hessian, {.steps = 31, .probes = 100});
  for (const double x : {-0.05, -0.001, 0.001, 0.05, 0.3}) {
    double share = 0;
    for (const lab::RitzValue& node : spectrum.nodes) {
      share += node.value < x ? node.weight : 0;
    }
    // One probe's count has a deviation of at most the root of half the size, 3.9.
    CHECK_THAT(share * 31, WithinAbs(eigenvalues_below(exact, x), 3 * 0.39));
  }
}

TEST_CASE("class weights count over all the rows, however they fall into batches") {
  // With equal logits, each row's loss curves by 1/4 along a weight, times its input squared.
  const Tensor labels = (arange(128) >= 64).to(DType::i64);
  const Tensor x = (labels + 1).to(DType::f64).unsqueeze(1);
  nn::Linear model(1, 2, false);
  model.to(DType::f64);
  optim::vector_to_parameters(zeros({2}, DType::f64), model.parameters());
  lab::Hessian hessian(model, {x, labels}, [](const Tensor& output, const Tensor& target) {
    return cross_entropy(output, target, {.weight = tensor({1.0, 9.0}, DType::f64)});
  });
  CHECK_THAT(hessian.times(tensor({1.0, 0.0}, DType::f64))[0].item(),
             WithinRel((1 * 1 + 9 * 4) / 10.0 / 4, 1e-14));
}

TEST_CASE("a kink beside the weights leaves no spike") {
  Network network("relu");
  const Tensor biases = network.model.parameters()[1].detach();
  network.x[0].zero_();  // so that this sample's activations are the biases

  SECTION("on either side, or on both") {
    biases.copy_(GENERATE(tensor({1e-14, 0.1, 0.2, 0.3}, DType::f64),
                          tensor({-1e-14, 2e-10, -3e-11, 0.3}, DType::f64)));
  }
  SECTION("or exactly on it") {
    biases.zero_();
  }
  CHECK(largest_error(network) < 1e-14);

  // The control: a plain difference over such a step is far off.
  const auto gradient_after = [&](double change) {
    biases[0] += change;
    network.model.zero_grad();
    cross_entropy(network.model(network.x), network.labels).backward();
    return optim::gradients_to_vector(network.model.parameters());
  };
  const Tensor ahead = gradient_after(1e-9);
  CHECK(abs((ahead - gradient_after(-2e-9)) / 2e-9).max().item() > 1e4);
}

TEST_CASE("an f32 model has its Hessian to f32's digits, at the weights that it had") {
  Network network("tanh");
  const Matrix exact = network.exact_hessian();
  network.model.to(DType::f32);
  lab::Hessian hessian = network.hessian();
  const Tensor weight = network.model.parameters()[0].detach().fill_(3);
  const Tensor axes = eye(hessian.size(), DType::f64);
  for (Index i = 0; i < hessian.size(); ++i) {
    CHECK(allclose(hessian.times(axes[i]), tensor(exact[i]), 0, 1e-6));
  }
  CHECK((weight == 3).all().item<bool>());
}

TEST_CASE("a Hessian leaves its model and the random numbers as they were") {
  nn::Sequential model = nn::make("linear:4 batchnorm relu dropout:0.5 linear", {inputs}, classes);
  const Dataset data(randn({9, inputs}), randint(0, classes, {9}));
  model.to(DType::f64);
  model[0].freeze();
  const TensorMap before = snapshot_tensors(model.state_dict());
  const Index drawn = random_state().streams_drawn;

  lab::Hessian hessian(model, data);
  CHECK(hessian.size() == 8 + 15);
  CHECK(lab::estimate_spectrum(hessian).largest().value > 0);
  CHECK(model.is_training());
  CHECK_FALSE(model.parameters().back().grad().defined());
  CHECK(random_state().streams_drawn == drawn);
  for (const auto& [key, value] : model.state_dict()) {
    CHECK(equal(value, before.at(key)));
  }
  CHECK_THROWS_WITH(hessian.times(zeros({3}, DType::f64)), mentions("must be f64 [23]"));
}

// Random signs see each eigenvalue of a diagonal matrix with the same weight.
TEST_CASE("m Lanczos steps give 2 m moments of the spectrum exactly") {
  const Tensor diagonal = linspace(-1, 2, 500, DType::f64);
  const lab::Spectrum spectrum = of_diagonal(diagonal, {.steps = 5, .probes = 2});
  for (int power = 0; power < 10; ++power) {
    double moment = 0;
    for (const lab::RitzValue& node : spectrum.nodes) {
      moment += node.weight * std::pow(node.value, power);
    }
    CHECK_THAT(moment, WithinRel(pow(diagonal, power).mean().item(), 1e-10));
  }
  CHECK_THAT(of_diagonal(diagonal, {.steps = 200}).density(0.5, 0.1), WithinRel(1 / 3.0, 0.01));
}

TEST_CASE("Lanczos finds an outlier once, and stops when it has found all") {
  const Tensor diagonal = linspace(0, 1, 500, DType::f64);
  diagonal[0].fill_(1000);
  const lab::Spectrum spectrum = of_diagonal(diagonal, {.steps = 40});
  CHECK_THAT(spectrum.largest().value, WithinRel(1000, 1e-12));
  CHECK_THAT(spectrum.largest().weight, WithinRel(1 / 500.0, 1e-9));
  CHECK(spectrum.nodes[38].value <= 1);
  CHECK(spectrum.largest().residual < 1e-9);
  CHECK(spectrum.smallest().residual >= spectrum.smallest().value - 1 / 499.0);

  CHECK(of_diagonal(tensor({2, 2, 2, 5, 5}, DType::f64), {}).nodes.size() == 2);
  CHECK(of_diagonal(zeros({5}, DType::f64), {}).largest().value == 0);
  CHECK_THROWS_WITH(of_diagonal(diagonal, {.steps = 201}), mentions("from 1 to 200"));
  CHECK_THROWS_WITH(lab::LanczosOptions().check(100'000'000), mentions("at most 10 steps"));
}
