// The checks that every row of the table of ops goes through.
#include <algorithm>
#include <set>

#include "gradus/gradus.hpp"
#include "ops/cases.hpp"
#include "ops/closeness.hpp"
#include "ops/real_time_op.hpp"
#include "support/catch.hpp"
#include "support/settings.hpp"

namespace gradus::testing {
namespace {

// Takes the inputs "x0", "x1", ... out of a case's fixture, which leaves the results.
std::vector<Tensor> take_inputs(TensorMap& fixture) {
  std::vector<Tensor> inputs;
  while (auto entry = fixture.extract(concat_text("x", inputs.size()))) {
    inputs.push_back(entry.mapped());
  }
  return inputs;
}

void check_results(const OpCase& op, const std::vector<Tensor>& inputs, const TensorMap& expected) {
  for (const DType dtype : {DType::f32, DType::f64}) {
    const TensorMap actual = all_derivatives(op, inputs, dtype);
    CAPTURE(to_text(dtype));
    REQUIRE(actual.size() == expected.size());
    for (const auto& entry : expected) {
      const Tensor& result = actual.at(entry.first);
      CAPTURE(entry.first);
      CHECK(relative_error(result, entry.second) <= rounding_bound(dtype));
      if (dtype == DType::f64) {
        CHECK(result.dtype() == entry.second.dtype());
      }
    }
  }
}

using Inputs = const std::vector<Tensor>&;
using Function = std::function<Tensor(Inputs)>;

// The gradients of a sum of sines, end to end. The sines make even a linear op curve.
Function gradients_of(const Function& function) {
  return [function](Inputs inputs) {
    std::vector<Tensor> leaves;
    std::ranges::copy_if(inputs, std::back_inserter(leaves), &Tensor::requires_grad);
    const Tensor y = function(inputs);
    std::vector<Tensor> parts =
        grad((sin(y) * upstream_gradient(y)).mean(), leaves, {.create_graph = true});
    std::ranges::transform(parts, parts.begin(), [](const Tensor& g) { return g.flatten(); });
    return cat(parts);
  };
}

void check_captured(const OpCase& op, Inputs inputs, std::size_t varying) {
  RealTimeOp ready(op, inputs, varying);
  const Tensor expected = op.function(inputs).to(DType::f32);
  const double bound =
      op.name.starts_with("conv2d") ? fast_convolution_bound : rounding_bound(DType::f32);
  for (const int round : {1, 2}) {  // the second finds what the first left in the workspace
    ready.run();
    CAPTURE(round);
    CHECK(relative_error(ready.result(), expected) <= bound);
  }
}

TEST_CASE("each case has a name of its own") {
  std::set<std::string> names;
  for (const OpCase& op : op_cases()) {
    CAPTURE(op.name);
    CHECK(names.insert(op.name).second);
  }
}

TEST_CASE("each op's gradient agrees with finite differences") {
  for (const OpCase& op : op_cases()) {
    for (const int seed : {1, 2}) {
      manual_seed(seed);
      const GradcheckResult result = gradcheck(op.function, op.inputs(Scale::tiny));
      CAPTURE(op.name, seed, result.message);
      CHECK(result.passed);
    }
  }
}

TEST_CASE("each op's second and third derivatives agree with finite differences") {
  for (const OpCase& op : op_cases()) {
    manual_seed(3);
    const std::vector<Tensor> inputs = op.inputs(Scale::tiny);
    const bool has_gradient = value_and_gradients(op.function, inputs, DType::f64).size() > 1;
    if (!has_gradient || op.name.ends_with("/ties")) {  // at a tie, the gradient jumps
      continue;
    }
    const Function first = gradients_of(op.function);
    for (const Function& function : {first, gradients_of(first)}) {
      const GradcheckResult result = gradcheck(function, inputs);
      CAPTURE(op.name, result.message);
      CHECK(result.passed);
    }
  }
}

TEST_CASE("each op gives its eager result when it is captured, with or without constant inputs") {
  const Scale scale = GENERATE(Scale::tiny, Scale::small);
  for (const OpCase& op : op_cases()) {
    manual_seed(4);
    const std::vector<Tensor> inputs = op.inputs(scale);
    for (const std::size_t varying : {std::min<std::size_t>(1, inputs.size()), inputs.size()}) {
      CAPTURE(op.name, varying);
      if (const std::string reason = why_not_captured(op); reason.empty()) {
        check_captured(op, inputs, varying);
      } else {
        CHECK_THROWS_WITH(check_captured(op, inputs, varying), mentions(reason));
      }
    }
  }
}

TEST_CASE("each op gives PyTorch's value and two derivatives, on every instruction set") {
  const TensorMap fixtures = load_tensors(GRADUS_SOURCE_DIR "/tests/fixtures/ops.safetensors");
  manual_seed(1);
  for (const OpCase& op : op_cases()) {
    if (op.is_random) {
      continue;
    }
    INFO(op.name << " (after a change to the table, run ./run fixtures)");
    TensorMap expected = under_prefix(op.name + ":", fixtures);
    REQUIRE_FALSE(expected.empty());
    const auto expression = expected.extract("torch").mapped().to_vector<char>();
    REQUIRE(std::string(expression.begin(), expression.end()) == op.torch);
    const std::vector<Tensor> inputs = take_inputs(expected);
    for (const Isa isa : available_isas()) {
      const UseIsa use(isa);
      CAPTURE(to_text(isa));
      check_results(op, inputs, expected);
      std::vector<Tensor> strided(inputs.size());
      std::transform(inputs.begin(), inputs.end(), strided.begin(), with_random_strides);
      check_results(op, strided, expected);
    }
  }
}

TEST_CASE("each function of one value gives PyTorch's value and slope at its kinks and its ends") {
  const TensorMap fixtures = load_tensors(GRADUS_SOURCE_DIR "/tests/fixtures/ops.safetensors");
  const Tensor x = special_input();
  for (const OpCase& op : op_cases()) {
    if (!op.has_special_values) {
      continue;
    }
    const TensorMap expected = under_prefix(op.name + " at special values:", fixtures);
    for (const DType dtype : {DType::f32, DType::f64}) {
      for (const auto& entry : value_and_gradients(op.function, {x}, dtype)) {
        for (Index i = 0; i < x.numel(); ++i) {
          const Tensor wanted = expected.at(entry.first)[i];
          CAPTURE(op.name, to_text(dtype), entry.first, x[i].item(), entry.second[i].item(),
                  wanted.item());
          CHECK(relative_error(entry.second[i], wanted) <= rounding_bound(dtype));
        }
      }
    }
  }
}

// These sizes fill whole vector registers, which the fixtures' sizes do not always.
TEST_CASE("at a model's sizes, f32 on every instruction set agrees with f64 on the baseline") {
  for (const OpCase& op : op_cases()) {
    manual_seed(1);
    const std::vector<Tensor> inputs = op.inputs(Scale::small);
    const auto run = [&](Isa isa, DType dtype) {
      const UseIsa use(isa);
      manual_seed(2);
      return value_and_gradients(op.function, inputs, dtype);
    };
    const TensorMap expected = run(Isa::baseline, DType::f64);
    const double bound =
        op.name.starts_with("conv2d/3x3") ? fast_convolution_bound : rounding_bound(DType::f32);
    for (const Isa isa : available_isas()) {
      for (const auto& entry : run(isa, DType::f32)) {
        CAPTURE(op.name, to_text(isa), entry.first);
        CHECK(relative_error(entry.second, expected.at(entry.first)) <= bound);
      }
    }
  }
}

}  // namespace
}  // namespace gradus::testing
