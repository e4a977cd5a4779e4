// The expected values are those of the model itself, in evaluation mode and in f64.
#include <cfenv>
#include <set>
#include <thread>

#if defined(__linux__)
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "gradus/gradus.hpp"
#include "ops/closeness.hpp"
#include "support/catch.hpp"
#include "support/instrumented.hpp"
#include "support/own_modules.hpp"
#include "support/settings.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

using Floats = std::vector<float>;

// A new batch-norm or layer-norm is close to the identity, which would hide a mistake.
void vary_norms(const nn::Module& model) {
  const NoGrad no_grad;
  for (const auto& [key, values] : model.state_dict()) {
    if (values.dim() == 1 || key.ends_with("bias")) {
      const bool scales = key.ends_with("weight") || key.ends_with("running_var");
      values.copy_(rand_like(values) + (scales ? 0.5 : -0.5));
    }
  }
}

Floats run(nn::Inference& ready, const Floats& input) {
  Floats output(ready.output_shape().product());
  ready.run(input, output);
  return output;
}

void check_against_model(nn::Module&& model, const Shape& sample_shape) {
  vary_norms(model);
  const Tensor samples = randn(sample_shape.with_inserted(0, 2));
  const nn::Inference prepared(model, sample_shape);
  model.eval();
  model.to(DType::f64);
  const NoGrad no_grad;
  const Tensor expected = model(samples.to(DType::f64));
  REQUIRE(prepared.output_shape() == expected.shape().without(0));
  nn::Inference ready = prepared;
  for (const Index i : {0, 1}) {  // the second finds what the first left in the workspace
    const Tensor actual = tensor(run(ready, samples[i].to_vector<float>()), ready.output_shape());
    CHECK(relative_error(actual, expected[i], 0) < fast_convolution_bound);
  }
}

struct Doubled : nn::Sequential {
  Tensor forward(const Tensor& x) override { return 2 * Sequential::forward(x); }
  std::string describe() const override { return "Doubled"; }
};

// One step of a recurrence: from a token and the state, to scores and the next state.
struct Step : nn::Module {
  std::vector<Tensor> forward_all(const std::vector<Tensor>& inputs) override {
    const Tensor state = inputs[1] + embedding(inputs[0] - 1, table);
    return {state.sum(1), state, inputs[0], ones({1, 2})};
  }

  Tensor table = register_parameter("table", tensor({{1.0, 2.0}, {30.0, 40.0}}));
};

struct Counting : nn::Module {
  Tensor forward(const Tensor& x) override { return x * (calls += 1); }

  Tensor calls = register_buffer("calls", zeros({}));
};

#if defined(__linux__)

bool child_succeeds(const std::function<bool()>& job) {
  const pid_t child = fork();
  if (child == 0) {
    _exit(job() ? 0 : 1);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status == 0;
}

// From here on, the kernel ends this thread at any system call but read, write and exit, and on x86
// when it reads the clock.
bool enter_strict_mode() {
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0;
}

bool has_strict_mode() {
  return child_succeeds([] { return enter_strict_mode() && syscall(SYS_exit, 0) == 0; });
}

// On a new thread of a child process.
bool survives_strict_mode(const std::function<void()>& job) {
  return child_succeeds([&] {
    bool survived = false;
    std::thread([&] {
      if (enter_strict_mode()) {
        job();
        survived = true;
        syscall(SYS_exit, 0);
      }
    }).join();
    return survived;
  });
}

#endif

}  // namespace

TEST_CASE("inference gives what each preset does") {
  const std::string preset = GENERATE(from_range(nn::presets())).name;
  CAPTURE(preset);
  manual_seed(1);
  const Shape sample = preset == "vgg11" ? Shape{3, 32, 32} : Shape{3, 16, 16};
  check_against_model(nn::make(preset, sample, 10), sample);
}

TEST_CASE("inference gives what each word of the language does, on each instruction set") {
  const UseIsa isa(GENERATE(from_range(available_isas())));
  std::set<std::string> used;
  for (const auto& [layers, sample] : varied_models()) {
    CAPTURE(active_isa(), layers);
    manual_seed(2);
    check_against_model(nn::make(layers, sample, 10), sample);
    for (const std::string& word : nn::layer_words(layers)) {
      used.insert(word.substr(0, word.find(':')));
    }
  }
  for (const HelpEntry& word : nn::layer_help()) {
    CAPTURE(word.name);
    CHECK(used.contains(word.name));
  }
}

TEST_CASE("inference runs nested containers, lone layers, and what the language cannot say") {
  using namespace nn;
  manual_seed(3);
  Sequential nested{Conv2d(3, 9, {1, 3}, {.stride = {2, 1}, .padding = {0, 2}}), Dropout()};
  nested.add(Sequential{Sequential(), BatchNorm(9, 0.3), Sequential{ReLU(), Tanh()}});
  check_against_model(std::move(nested), {3, 7, 6});
  check_against_model(Sequential{AdaptiveMaxPool2d({5, 3}), AdaptiveAvgPool2d({2, 2})}, {3, 9, 7});
  check_against_model(Sequential{MaxPool2d({3, 2}, {1, 2}, {1, 0}), LayerNorm({9, 3}, 0.2)},
                      {3, 9, 7});
  check_against_model(Sequential{BatchNorm(2), GlobalAvgPool()}, {2, 3, 4, 5});
  check_against_model(Linear(randn({5, 7})), {7});
  check_against_model(BasicBlock(4, 4), {4, 5, 5});
  check_against_model(Sequential(), {2, 3});
}

TEST_CASE("inference runs a user's own modules, on each instruction set") {
  const UseIsa isa(GENERATE(from_range(available_isas())));
  manual_seed(4);
  for (NamedModel& own : models_with_own_modules()) {
    CAPTURE(active_isa(), own.name);
    check_against_model(std::move(own.model), own.sample);
  }
  Doubled doubled;
  doubled.add(nn::Linear(3, 2));
  check_against_model(std::move(doubled), {3});
}

TEST_CASE("a layer is folded only where nothing else needs the value before it") {
  using namespace nn;
  manual_seed(5);
  Conv2d conv(4, 4, 1);
  BatchNorm norm(4);
  BatchNorm halves(2);
  vary_norms(Sequential{norm, halves});
  const std::vector<Lambda::Function> functions{
      [&](const Tensor& x) {
        const Tensor y = conv(x);
        return norm(y) + y;
      },
      [&](const Tensor& x) {
        const Tensor y = norm(conv(x));
        return relu(y) - y;
      },
      [&](const Tensor& x) {
        return relu(norm(conv(x))) + norm(conv(x)) + relu(conv(x)) + conv(x);
      },
      [&](const Tensor& x) {
        return halves(conv(x).reshape({x.size(0), 2, -1}));
      },
      [&](const Tensor& x) { return norm(relu(norm(norm(x)))); },
      [&](const Tensor& x) {
        return norm(conv(cat({x, -x}))).reshape({2, x.size(0), -1})[1];
      }};
  for (const Lambda::Function& function : functions) {
    const Tensor x = randn({1, 4, 3, 5});
    Inference ready(Lambda{function}, {4, 3, 5});
    Sequential all{norm, halves};
    const EvalMode eval(all);
    const Tensor expected = function(x)[0];
    CHECK(relative_error(tensor(run(ready, x.to_vector<float>()), expected.shape()), expected) <
          rounding_bound(DType::f32));
  }
}

TEST_CASE("inference takes several inputs and gives several outputs, which may share their spans") {
  nn::Inference ready(Step(), {zeros({}, DType::i64), zeros({2})});
  REQUIRE(ready.output_count() == 4);
  CHECK(ready.input_shape(1) == Shape{2});
  CHECK(ready.output_shape(0).empty());
  Floats state{100, 200};
  Floats total(1);
  Floats token{2};
  Floats constant(2);
  ready.run({token, state}, {total, state, token, constant});
  token[0] -= 1;
  ready.run({token, state}, {total, state, token, constant});
  CHECK(state == Floats{131, 242});
  CHECK(total == Floats{373});
  CHECK(constant == Floats{1, 1});

  token[0] = 3;
  CHECK_THROWS_WITH(ready.run({token, state}, {total, state, token, constant}),
                    mentions("embedding: each index must be a whole number from 0 to 1"));
  token[0] = 1.5;
  CHECK_THROWS_WITH(ready.run({token, state}, {total, state, token, constant}),
                    mentions("i64 cannot hold 1.5"));
  CHECK(state == Floats{131, 242});
  CHECK_THROWS_WITH(ready.run(token, total), mentions("2 inputs and 4 outputs"));
  CHECK_THROWS_WITH(ready.input_shape(2), mentions("no input 2"));
}

TEST_CASE("edits in place are seen through every view, as they are outside inference") {
  manual_seed(6);
  nn::Conv2d conv(3, 3, 1);
  const std::vector<std::function<Tensor(const Tensor&)>> edits{
      [](const Tensor& x) { return x *= x; },
      [](const Tensor& x) {
        const Tensor y = x.clone();
        const Tensor flat = y.flatten(1);
        const Tensor before = y * 2;
        y.select(1, 0).clamp_(0, 0.5);
        y.slice(3, 1) -= y.slice(3, 0, -1);
        return flat + before.flatten(1);
      },
      [](const Tensor& x) {
        const Tensor framed = full({1, 3, 6, 5}, 7);
        const Tensor early = x + framed.slice(2, 2);
        framed.slice(2, 1, 5).copy_(x);
        framed[0][1].fill_(2);
        return early * framed.slice(2, 2);
      },
      [&](const Tensor& x) {
        const Tensor y = relu(conv(x));  // which is channels-last
        const Tensor column = y.select(3, 2);
        y += 1;
        column.transpose() /= 3;
        return y + column.unsqueeze(3);
      },
      [&](const Tensor& x) {
        const Tensor y = conv(x);
        y.zero_();
        y[0][2] += x[0][0];
        return conv(y);
      },
      [](const Tensor& x) {
        const Tensor y = conv2d(x, x[0].slice(1, 0, 3).slice(2, 0, 1).unsqueeze(3));
        y.flatten(1) *= 2;  // a copy, since y is channels-last
        return y;
      },
      [](const Tensor& x) { return x.array().transpose(2, 3); }};
  for (const auto& edit : edits) {
    nn::Inference ready(nn::Lambda{edit}, {3, 4, 5});
    for (int round = 0; round < 2; ++round) {
      const Tensor x = randn({1, 3, 4, 5});
      const Tensor actual = tensor(run(ready, x.to_vector<float>()), ready.output_shape());
      const NoGrad no_grad;
      CHECK(relative_error(actual, edit(x)[0]) < rounding_bound(DType::f32));
    }
  }
}

TEST_CASE("preparing calls no hook") {
  nn::Sequential model{nn::Linear(2, 2), nn::ReLU()};
  int calls = 0;
  model.for_each_module([&](const std::string& /*prefix*/, nn::Module& module) {
    module.set_hook([&](const Tensor& /*y*/) { ++calls; });
  });
  const nn::Inference ready(model, {2});
  CHECK(calls == 0);
}

TEST_CASE("a loop over steps holds its weights once") {
  const Recurrent model(256, 256);
  const auto bytes_for = [&](Index steps) {
    const std::size_t before = pool::usage().in_use;
    const nn::Inference ready(model, {steps, 256});
    return pool::usage().in_use - before;
  };
  CHECK(bytes_for(50) < 2 * bytes_for(2));
}

TEST_CASE("a batch-norm of raw inputs, and a product in f64, keep their digits") {
  const nn::BatchNorm norm(1, 0);
  norm.running_mean.fill_(1e6);
  norm.running_var.fill_(0.01);
  nn::Inference normalised(norm, {1});
  CHECK_THAT(run(normalised, {1e6 + 0.125})[0], WithinRel(1.25, 1e-6));

  const Tensor weight = tensor({{1e8 + 1}, {-1e8}}, DType::f64);
  nn::Inference product(nn::Lambda([&](const Tensor& x) { return matmul(x, weight); }),
                        {zeros({2}, DType::f64)});
  CHECK(run(product, {1, 1}) == Floats{1});
}

TEST_CASE("an f64 model runs in f32") {
  nn::Linear model(tensor({{1.0, 2.0}, {3.0, 4.0}}, DType::f64), tensor({0.5, -1.0}, DType::f64));
  nn::Inference ready(model, {2});
  CHECK(run(ready, {1, 10}) == Floats{21.5, 42});
}

TEST_CASE("inference is a snapshot, and leaves the model and the random numbers alone") {
  const Shape sample{8, 8, 8};
  auto model = std::make_unique<nn::Sequential>(
      nn::make("batchnorm conv:8,3 conv:8,3,groups=8 dropout flatten layernorm linear", sample, 3));
  const TensorMap weights = snapshot_tensors(model->state_dict());
  const Floats input = randn(sample).to_vector<float>();
  const Index streams_drawn = random_state().streams_drawn;
  nn::Inference ready(*model, sample);
  CHECK(identical(model->state_dict(), weights));
  CHECK(model->is_training());
  CHECK(random_state().streams_drawn == streams_drawn);

  const Floats before = run(ready, input);
  {
    optim::Sgd optimizer(model->parameters(), {.lr = 0.1});
    fit(*model, optimizer, Dataset(randn({16, 8, 8, 8}), randint(0, 3, {16})));
  }
  nn::Inference later(*model, sample);
  model.reset();
  CHECK(run(ready, input) == before);
  CHECK(run(later, input) != before);
  later = ready;
  CHECK(run(later, input) == before);
}

TEST_CASE("the output may take the input's place, and NaN comes through") {
  nn::Inference ready(nn::make("linear:4 relu linear:4", {4}, 4), {4});
  Floats values{1, -2, 3, 4};
  const Floats expected = run(ready, values);
  ready.run(values, values);
  CHECK(values == expected);
  CHECK(std::isnan(run(ready, {1, NAN, 3, 4})[0]));
  CHECK(run(ready, {1, -2, 3, 4}) == expected);
}

TEST_CASE("a workspace does not grow with the depth") {
  const auto bytes = [](const std::string& layers) {
    return nn::Inference(nn::make(layers, {8, 8, 8}, 2), {8, 8, 8}).workspace_bytes();
  };
  const std::string blocks = "block:8 block:8 block:8 block:8 ";
  CHECK(bytes(blocks + blocks + blocks) == bytes(blocks));
}

TEST_CASE("what inference cannot run is refused by name") {
  using namespace nn;
  const auto prepare = [](const Module& model, const Shape& sample) { Inference(model, sample); };
  const Lambda branch([](const Tensor& x) { return x.max().item() > 0 ? x : -x; }, "Branch");
  CHECK_THROWS_WITH(prepare(Sequential{Tanh(), Sequential{Tanh(), branch}}, {3}),
                    mentions("cannot prepare layer 1.1, Branch: item: ") && mentions("where()"));
  CHECK_THROWS_WITH(prepare(Counting(), {3}), mentions("the model") && mentions("its second call"));
  const Lambda noise([](const Tensor& x) { return x + randn_like(x); }, "Noise");
  CHECK_THROWS_WITH(prepare(Sequential{Tanh(), noise}, {3}),
                    mentions("layer 1, Noise") && mentions("random"));

  CHECK_THROWS_WITH(prepare(make("mlp", {4}, 2), {5}), mentions("layer 1") && mentions("be 4"));
  CHECK_THROWS_WITH(prepare(Sequential{Linear(3, 4), BatchNorm(5)}, {3}),
                    mentions("layer 1, BatchNorm(5") && mentions("[1, 4]"));
  CHECK_THROWS_WITH(prepare(BasicBlock(4, 4), {3, 8, 8}), mentions("layer conv1"));
  CHECK_THROWS_WITH(prepare(LayerNorm(4), {3}), mentions("must end in [4]"));
  for (const Shape& sample : {Shape{2, 0}, Shape{-1, -1}, Shape{1 << 20, 1 << 20}}) {
    CHECK_THROWS_WITH(prepare(Tanh(), sample), mentions(to_text(sample)));
  }

  Inference ready(Linear(3, 2), {3});
  Floats three(3);
  CHECK_THROWS_WITH(ready.run(Floats(6), three), mentions("[3]") && mentions("6 values"));
  CHECK_THROWS_WITH(ready.run(three, three), mentions("[2]") && mentions("room for 3"));
}

TEST_CASE("inference leaves the host's floating-point mode as it was") {
  nn::Inference ready(nn::make("lenet", {1, 12, 12}, 10), {1, 12, 12});
  std::fesetround(FE_UPWARD);
  run(ready, Floats(144, 1));
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK(mode == FE_UPWARD);

  const volatile double smallest_normal = std::numeric_limits<double>::min();
  CHECK(smallest_normal / 2 > 0);
}

TEST_CASE("many threads share one snapshot while its model trains on", "[threads]") {
  constexpr Index threads = 8;
  const Shape sample{3, 12, 12};
  nn::Sequential model =
      nn::make("conv:8,3 batchnorm relu block:8 maxpool:2 gap linear", sample, 4);
  nn::Inference shared(model, sample);
  std::vector<Floats> inputs;
  std::vector<Floats> expected;
  for (Index i = 0; i < threads; ++i) {
    inputs.push_back(randn(sample).to_vector<float>());
    expected.push_back(run(shared, inputs.back()));
  }

  std::vector<int> right(threads);
  std::vector<std::thread> workers;
  workers.reserve(threads);
  for (Index i = 0; i < threads; ++i) {
    workers.emplace_back([&, i] {
      nn::Inference own = shared;
      for (int round = 0; round < 100; ++round) {
        right[i] += run(own, inputs[i]) == expected[i] ? 1 : 0;
      }
    });
  }
  const Floats ours = run(shared, inputs[0]);  // even while it is being copied
  optim::Adam optimizer(model.parameters());
  fit(model, optimizer, Dataset(randn({32, 3, 12, 12}), randint(0, 4, {32})), {.batch_size = 8});
  for (std::thread& worker : workers) {
    worker.join();
  }
  CHECK(ours == expected[0]);
  CHECK(right == std::vector<int>(threads, 100));
}

#if defined(__linux__)
TEST_CASE("inference makes no system call, from a new thread's first call on") {
  if (is_instrumented || !has_strict_mode()) {
    WARN("not checked: a sanitizer, an emulator or a container rules out seccomp's strict mode");
    return;
  }
  REQUIRE_FALSE(survives_strict_mode([] { getppid(); }));

  const UseThreads threads(2);
  for (const auto& [name, model, sample] : real_time_models()) {
    CAPTURE(name);
    const nn::Inference prepared(model, sample);
    nn::Inference ready = prepared;
    const Floats input = randn(sample).to_vector<float>();
    Floats output(ready.output_shape().product());
    CHECK(survives_strict_mode([&] { ready.run(input, output); }));
  }
}
#endif
