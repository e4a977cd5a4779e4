#include <cmath>
#include <ctime>

#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

// gain * body(x) + offset
class Scaled : public nn::Module {
 public:
  Tensor forward(const Tensor& x) override { return gain_ * body_(x) + offset_; }

 private:
  Tensor gain_ = register_parameter("gain", ones({1}));
  Tensor offset_ = register_buffer("offset", zeros({1}));
  nn::Sequential body_ = register_module("body", nn::Sequential{nn::Linear(3, 2), nn::Dropout()});
};

struct Named : nn::Module {
  explicit Named(const Names& names) {
    for (const std::string& name : names) {
      register_parameter(name, ones({1}));
    }
  }
};

// Over n draws, the sample deviation has a relative standard error of at most 1 / sqrt(2 n).
void check_spread(const Tensor& values, double deviation) {
  const double error = 1 / std::sqrt(static_cast<double>(values.numel()));
  CHECK_THAT(values.mean().item(), WithinAbs(0, 5 * error * deviation));
  CHECK_THAT(values.std().item(), WithinRel(deviation, 5 * error / std::sqrt(2)));
}

void check_uniform(const Tensor& values, double bound) {
  check_spread(values, bound / std::sqrt(3));
  CHECK(abs(values).max().item<float>() <= static_cast<float>(bound));
}

}  // namespace

TEST_CASE("a module of one's own names its parts") {
  Scaled model;
  CHECK(keys(model.state_dict()) == Names{"body.0.bias", "body.0.weight", "gain", "offset"});
  CHECK(nn::parameter_count(model) == 1 + 6 + 2);

  model(ones({4, 3})).sum().backward();
  for (const Tensor& parameter : model.parameters()) {
    CHECK(parameter.grad().shape() == parameter.shape());
  }
  model.zero_grad();
  for (const Tensor& parameter : model.parameters()) {
    CHECK_FALSE(parameter.grad().defined());
  }
}

TEST_CASE("a part with fields of its own is one object, in every copy of the model") {
  struct Counter : nn::Module {
    Tensor forward(const Tensor& x) override { return x + ++count; }
    int count = 0;
  };
  struct Net : nn::Module {
    Tensor forward(const Tensor& x) override { return counter(x); }
    Counter& counter = register_module("counter", Counter());
  };
  nn::Sequential model{Net()};
  model.at<Net>(0).counter.count = 10;
  CHECK(model(zeros({})).item() == 11);
  model.for_each_module([](const std::string& /*prefix*/, nn::Module& module) {
    if (auto* counter = dynamic_cast<Counter*>(&module)) {
      counter->count = 0;
    }
  });
  CHECK(model(zeros({})).item() == 1);
}

TEST_CASE("a misused module says what is wrong") {
  CHECK_THROWS_WITH(Named({"a", "a"}), mentions("already has a part named 'a'"));
  CHECK_THROWS_WITH(Named({"a.b"}), mentions("no dot"));
  CHECK_THROWS_WITH(Named({"a"})(ones({1})), mentions("forward"));

  nn::Sequential model{nn::Linear(784, 10)};
  CHECK_THROWS_WITH(model(zeros({128, 28, 28})), mentions("784") && mentions("[128, 28, 28]"));
  CHECK_THROWS_WITH(model[1], mentions("no layer 1"));
  CHECK_THROWS_WITH(model.at<nn::Conv2d>(0), mentions("Linear(784, 10)"));
  CHECK_THROWS_WITH(model.add(model), mentions("itself"));
  CHECK_THROWS_WITH(nn::Linear(0, 3), mentions("positive"));
}

TEST_CASE("add nests a container as one child") {
  const nn::Sequential inner{nn::Linear(2, 2, false), nn::ReLU()};
  nn::Sequential outer;
  outer.add(inner);
  outer.add(Scaled());
  CHECK(keys(outer.state_dict()) ==
        Names{"0.0.weight", "1.body.0.bias", "1.body.0.weight", "1.gain", "1.offset"});
  CHECK(outer.parameters()[0].is_same(inner.parameters()[0]));
}

TEST_CASE("a tied weight is one parameter, with the gradients of both uses") {
  const Tensor weight = full({1, 1}, 3);
  nn::Sequential model{nn::Linear(weight), nn::Linear(weight)};
  CHECK(model.parameters().size() == 1);
  CHECK(keys(model.state_dict()) == Names{"0.weight", "1.weight"});
  model(ones({1, 1})).backward();
  CHECK(weight.grad().item() == 6);
}

TEST_CASE("fused neighbours give what the layers give one by one") {
  manual_seed(1);
  nn::Sequential model = nn::make(
      "conv:5,3 relu maxpool:2 conv:4,1 maxpool:2 batchnorm relu flatten linear:6 relu linear",
      {2, 11, 11}, 3);
  model.to(DType::f64);
  const Tensor x = randn({4, 2, 11, 11}, DType::f64);
  const auto gradient_of = [&](const Tensor& output) {
    model.zero_grad();
    square(output).sum().backward();
    return optim::gradients_to_vector(model.parameters());
  };
  Tensor one_by_one = x;
  for (Index i = 0; i < model.size(); ++i) {
    one_by_one = model[i](one_by_one);
  }
  const Tensor fused = model(x);
  CHECK(allclose(fused, one_by_one, 1e-12, 1e-12));
  CHECK(allclose(gradient_of(fused), gradient_of(one_by_one), 1e-12, 1e-12));
}

TEST_CASE("a hook sees its own layer's output, even where layers are fused") {
  nn::Sequential model{nn::Linear(full({1, 1}, -2)), nn::ReLU()};
  double seen = 0;
  model[0].set_hook([&](const Tensor& output) { seen = output.item(); });
  CHECK(model(ones({1, 1})).item() == 0);
  CHECK(seen == -2);
}

TEST_CASE("batch-norm keeps running statistics as PyTorch does") {
  nn::BatchNorm norm(1);
  norm(tensor({1.0, 3.0, 5.0}).reshape({3, 1}));  // mean 3, sample variance 4
  CHECK_THAT(norm.running_mean.item(), WithinRel(0.3, 1e-6));
  CHECK_THAT(norm.running_var.item(), WithinRel(1.3, 1e-6));

  norm.eval();
  CHECK_THAT(norm(ones({1, 1})).item(), WithinRel(0.7 / std::sqrt(1.3 + 1e-5), 1e-6));
  CHECK(norm.num_batches_tracked.item() == 1);
}

TEST_CASE("batch-norm refuses to train on one value a channel, and keeps its statistics") {
  nn::Sequential model{nn::BatchNorm(3), nn::ReLU()};
  const TensorMap before = snapshot_tensors(model.state_dict());
  CHECK_THROWS_WITH(model(ones({1, 3})), mentions("[1, 3]"));
  CHECK_THROWS_WITH(model(ones({1, 3, 1, 1})), mentions("[1, 3, 1, 1]"));
  CHECK(identical(model.state_dict(), before));
}

TEST_CASE("evaluation turns off dropout, however deeply it is nested") {
  manual_seed(1);
  nn::Sequential model{nn::Sequential{Scaled(), nn::Tanh()}, nn::Tanh()};
  const Tensor x = ones({50, 3});
  const auto rows_agree = [](const Tensor& y) { return (y == y[0]).all().item<bool>(); };
  CHECK_FALSE(rows_agree(model(x)));
  CHECK(rows_agree(predict(model, Dataset(x, zeros({50})))));
  CHECK_FALSE(rows_agree(model(x)));
  model.eval();
  CHECK(rows_agree(model(x)));
}

TEST_CASE("EvalMode gives each module its own mode back") {
  nn::Sequential model{nn::Dropout(), nn::Dropout()};
  model[1].eval();
  {
    const nn::EvalMode eval(model);
    CHECK_FALSE(model[0].is_training());
  }
  CHECK(model[0].is_training());
  CHECK_FALSE(model[1].is_training());
}

TEST_CASE("a frozen part keeps its weights and its statistics") {
  manual_seed(1);
  nn::Sequential body = nn::make("conv:4,3 batchnorm relu block:4 gap", {1, 6, 6}, 2);
  nn::Sequential model{body, nn::Linear(4, 2)};
  optim::AdamW optimizer(model.parameters(), {.lr = 0.1, .weight_decay = 0.1});
  const Dataset data(randn({16, 1, 6, 6}), randint(0, 2, {16}));
  const auto changes = [&](const nn::Module& part) {
    const TensorMap before = snapshot_tensors(part.state_dict());
    fit(model, optimizer, data);
    return !identical(part.state_dict(), before);
  };
  CHECK(changes(body));
  body.freeze();
  CHECK_FALSE(changes(body));
  CHECK(changes(model[1]));
  body.unfreeze();
  CHECK(changes(body[0]));
}

TEST_CASE("a model converts to f64, and its counters stay whole") {
  nn::Sequential model = nn::make("linear:3 batchnorm", {2}, 3);
  model.to(DType::f64);
  CHECK(model(randn({4, 2}, DType::f64)).dtype() == DType::f64);
  CHECK(model.at<nn::Linear>(0).weight.requires_grad());
  CHECK(model.at<nn::BatchNorm>(1).running_var.dtype() == DType::f64);
  CHECK(model.at<nn::BatchNorm>(1).num_batches_tracked.dtype() == DType::i64);
  CHECK_THROWS_WITH(model.to(DType::i64), mentions("f32 or f64"));
}

TEST_CASE("converting a model keeps the gradients that it has") {
  nn::Linear layer(2, 1);
  layer(tensor({{3.0, 4.0}})).backward();
  layer.to(DType::f64);
  CHECK(layer.weight.grad().dtype() == DType::f64);
  CHECK(numbers(layer.weight.grad()) == Numbers{3, 4});
}

TEST_CASE("converting or freezing between forward and backward is an error") {
  nn::Sequential model{nn::Linear(2, 3), nn::Linear(3, 1)};
  const Tensor loss = model(ones({1, 2}));
  SECTION("to") {
    model[0].to(DType::f64);
  }
  SECTION("freeze") {
    model[0].freeze();
  }
  SECTION("freeze and unfreeze") {
    model[0].freeze();
    model[0].unfreeze();
  }
  SECTION("requires_grad_") {
    model.at<nn::Linear>(0).bias.requires_grad_(false).requires_grad_();
  }
  CHECK_THROWS_WITH(loss.backward(), mentions("frozen or converted after the forward pass"));
  for (const Tensor& parameter : model.parameters()) {
    CHECK_FALSE(parameter.grad().defined());
  }
}

TEST_CASE("the forward pass decides what gets a gradient, as in PyTorch") {
  nn::Sequential model{nn::Linear(2, 3), nn::Linear(3, 1)};
  model[1].freeze();
  const Tensor loss = model(ones({1, 2}));
  model.unfreeze();      // which changes nothing for the first layer,
  model.to(DType::f32);  // nor does this
  loss.backward();
  CHECK(model.at<nn::Linear>(0).weight.grad().defined());
  CHECK_FALSE(model.at<nn::Linear>(1).weight.grad().defined());
}

TEST_CASE("a summary lists shapes and counts, and changes nothing") {
  nn::Sequential model = nn::make("conv:4,3 relu maxpool:2 flatten linear", {1, 8, 8}, 10);
  model[0].freeze();
  CHECK(nn::summary(model, {1, 8, 8}) ==
        "Name  Layer                              Output     Parameters\n"
        "0     Conv2d(1, 4, 3)                    [4, 6, 6]  40\n"
        "1     ReLU                               [4, 6, 6]  0\n"
        "2     MaxPool2d(2, stride=2, padding=0)  [4, 3, 3]  0\n"
        "3     Flatten                            [36]       0\n"
        "4     Linear(36, 10)                     [10]       370\n"
        "410 parameters, 370 of them trainable\n");
  CHECK(model.is_training());
  CHECK_FALSE(model[0].hook());
}

TEST_CASE("a summary works on a model that begins with an embedding") {
  nn::Sequential model{nn::Embedding(10, 4), nn::Flatten()};
  CHECK_THAT(nn::summary(model, {3}, DType::i64), mentions("[3, 4]") && mentions("[12]"));
}

TEST_CASE("layers start from PyTorch's default distributions") {
  manual_seed(1);
  const nn::Linear linear(400, 300);
  check_uniform(linear.weight, 1.0 / 20);
  check_uniform(linear.bias, 1.0 / 20);
  check_uniform(nn::Conv2d(32, 200, 3, {.groups = 2}).weight, 1.0 / 12);
  check_uniform(nn::Conv1d(20, 200, 5).weight, 1.0 / 10);
  check_spread(nn::Embedding(300, 100).weight, 1);
}

TEST_CASE("the initialisers have their papers' variances") {
  manual_seed(1);
  const Tensor weight = zeros({200, 50, 2, 2}).requires_grad_();  // fan-in 200, fan-out 800
  check_spread(nn::init::kaiming_normal_(weight), std::sqrt(2.0 / 200));
  check_spread(nn::init::kaiming_normal_(weight, {.gain = 1, .fan = nn::init::Fan::out}),
               std::sqrt(1.0 / 800));
  check_uniform(nn::init::kaiming_uniform_(weight), std::sqrt(6.0 / 200));
  check_spread(nn::init::xavier_normal_(weight, 3), 3 * std::sqrt(2.0 / 1000));
  check_uniform(nn::init::xavier_uniform_(weight), std::sqrt(6.0 / 1000));
  CHECK(weight.is_leaf());
  CHECK_THROWS_WITH(nn::init::xavier_normal_(zeros({5})), mentions("two axes"));
}

TEST_CASE("a layer is swapped with replace, and assigning to one is an error") {
  nn::Sequential model = nn::make("mlp", {4}, 2);
  CHECK_THROWS_WITH(model[5] = nn::Linear(128, 7), mentions("Sequential::replace"));
  CHECK(model.state_dict().at("5.weight").shape() == Shape{2, 128});

  model.replace(-1, nn::Linear(128, 7));
  CHECK(model(zeros({1, 4})).shape() == Shape{1, 7});
  CHECK(model.state_dict().at("5.weight").shape() == Shape{7, 128});
}

TEST_CASE("a slice of a Sequential shares its layers") {
  const nn::Sequential model = nn::make("mlp", {4}, 2);
  nn::Sequential middle = model.slice(1, 3);
  CHECK(middle(zeros({1, 4})).shape() == Shape{1, 256});
  CHECK(middle.state_dict().at("0.weight").is_same(model.state_dict().at("1.weight")));
  CHECK(model.slice(0, 0).size() == 0);
  CHECK(model.slice(6, 6).size() == 0);
  CHECK(model.slice(-3, -1).size() == 2);
  CHECK_THROWS_AS(model.slice(0, 7), Error);
}

TEST_CASE("batch-norm refuses a residual that is not like its input, and keeps its statistics") {
  nn::BatchNorm norm(3);
  const TensorMap before = snapshot_tensors(norm.state_dict());
  CHECK_THROWS_AS(norm.forward_fused(randn({4, 3}), zeros({2, 3}), true), Error);
  CHECK_THROWS_AS(norm.forward_fused(randn({4, 3}), zeros({4, 3}, DType::f64), true), Error);
  CHECK(identical(norm.state_dict(), before));
}

TEST_CASE("the time to build a model is in proportion to its layers") {
  const auto time_for = [](Index layers) {
    const std::string text = join_text(Names(layers, "relu"), " ");
    const std::clock_t start = std::clock();
    CHECK(nn::make(text, {1}, 1).size() == layers);
    return std::clock() - start;
  };
  const std::clock_t few = time_for(1000);
  CHECK(time_for(30'000) < 5 * 30 * few);  // by the square, it would be 900 times as long
}

TEST_CASE("a module may override forward_all in the place of forward") {
  struct Repeat : nn::Module {
    explicit Repeat(std::size_t times) : times(times) {}
    std::vector<Tensor> forward_all(const std::vector<Tensor>& x) override {
      return {times, -x[0]};
    }
    std::size_t times;
  };
  CHECK(nn::Sequential{Repeat(1), nn::ReLU()}(tensor({-2.0})).item() == 2);
  CHECK_THROWS_WITH(Repeat(2)(ones({1})), mentions("gives 2 outputs"));
  CHECK_THROWS_WITH(nn::ReLU().forward_all({ones({1}), ones({1})}), mentions("there are 2 inputs"));
  CHECK_THROWS_WITH(nn::Module().forward_all({ones({1})}), mentions("does not override forward"));
}
