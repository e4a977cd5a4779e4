// What a container fuses equals the separate ops, and no result depends on the number of threads.
#include <cstring>

#include "ops/checks.hpp"

namespace gradus::testing {
namespace {

// A model written with separate ops, over the tensors of its state dict.
using Unfused = std::function<Tensor(const Tensor& x, const TensorMap& state, bool training)>;

// The output, the gradients of the input and of the parameters, and the running statistics.
TensorMap one_pass(nn::Module& model, const std::function<Tensor(const Tensor&)>& forward,
                   const Tensor& input, DType dtype) {
  TensorMap results = value_and_gradients([&](Inputs x) { return forward(x[0]); }, {input}, dtype);
  for (const auto& entry : model.state_dict()) {
    if (is_floating(entry.second.dtype())) {
      results.emplace(entry.first,
                      entry.second.requires_grad() ? entry.second.grad() : entry.second);
    }
  }
  return results;
}

// Batch-norm's weights of 1 and means of 0 would hide mistakes, so they are moved too.
nn::Sequential make_model(const std::string& text, const Shape& batch, DType dtype) {
  manual_seed(7);
  nn::Sequential model = nn::make(text, batch.without(0), 10);
  const NoGrad no_grad;
  for (const auto& [name, value] : model.state_dict()) {
    if (value.dim() == 1) {
      value.copy_(name.ends_with("running_var") ? 0.5 + rand(value.shape()) : randn(value.shape()));
    }
  }
  model.to(dtype);
  return model;
}

void check_fusion(const std::string& text, const Tensor& input, const Unfused& unfused,
                  bool training = true) {
  CAPTURE(text, input.shape(), training);
  Allowance allowance{.terms = input.numel() / input.size(1)};
  for (const Tensor& weight : make_model(text, input.shape(), DType::f32).parameters()) {
    if (weight.dim() == 4 && weight.size(3) == 3) {
      allowance.f32_bound = fast_convolution_bound;
    }
  }
  for_each_isa_and_dtype([&](DType dtype) {
    nn::Sequential model = make_model(text, input.shape(), dtype);
    nn::Sequential twin = make_model(text, input.shape(), dtype);
    model.train(training);
    const auto fused = [&](const Tensor& x) { return model(x); };
    const auto separate = [&](const Tensor& x) { return unfused(x, twin.state_dict(), training); };
    const TensorMap expected = one_pass(twin, separate, input, dtype);
    check_close(one_pass(model, fused, input, dtype), expected, dtype, allowance);

    // Inference keeps nothing for backward, so it may take a path of its own.
    const NoGrad no_grad;
    check_close({{"y", model(input.to(dtype))}}, {{"y", expected.at("y")}}, dtype, allowance);
  });

  nn::Sequential model = make_model(text, input.shape(), DType::f64);
  model.train(training);
  const auto curvature_of = [&](const std::function<Tensor(const Tensor&)>& forward) {
    std::vector<Tensor> leaves = model.parameters();
    leaves.push_back(input.to(DType::f64).requires_grad_());
    const Tensor y = forward(leaves.back());
    Tensor total = zeros({}, DType::f64);
    for (const Tensor& g :
         grad((square(y) * upstream_gradient(y)).sum(), leaves, {.create_graph = true})) {
      total = total + (g * upstream_gradient(g)).sum();
    }
    return optim::parameters_to_vector(grad(total, leaves));
  };
  const Tensor expected =
      curvature_of([&](const Tensor& x) { return unfused(x, model.state_dict(), training); });
  CHECK(relative_error(curvature_of([&](const Tensor& x) { return model(x); }), expected) <=
        rounding_bound(DType::f64));
}

Tensor normalize(const Tensor& x, const TensorMap& state, const std::string& name, bool training) {
  const TensorMap own = under_prefix(name + ".", state);
  return batch_norm(
      x, {own.at("weight"), own.at("bias"), own.at("running_mean"), own.at("running_var")},
      {.training = training});
}

// The parts of the residual block that is a model's child 0.
struct Block {
  Tensor conv(const std::string& name, const Tensor& x, Index stride = 1) const {
    const Tensor& weight = state.at("0." + name + ".weight");
    return conv2d(x, weight, {}, {.stride = stride, .padding = weight.size(2) / 2});
  }
  Tensor norm(const std::string& name, const Tensor& x) const {
    return normalize(x, state, "0." + name, training);
  }
  bool downsamples() const { return state.contains("0.downsample.0.weight"); }
  Tensor shortcut(const Tensor& x, Index stride) const {
    return downsamples() ? norm("downsample.1", conv("downsample.0", x, stride)) : x;
  }

  const TensorMap& state;
  bool training;
};

bool same_bits(const Tensor& a, const Tensor& b) {
  const Array first = a.array().contiguous();
  const Array second = b.array().contiguous();
  return a.shape() == b.shape() &&
         std::memcmp(first.data(), second.data(), a.numel() * byte_size(a.dtype())) == 0;
}

void check_any_thread_count(const std::function<TensorMap()>& run) {
  const auto with_threads = [&](int count) {
    const UseThreads use(count);
    manual_seed(3);
    return run();
  };
  const TensorMap serial = with_threads(1);
  for (const int threads : {2, 3}) {
    for (const auto& entry : with_threads(threads)) {
      CAPTURE(threads, entry.first);
      CHECK(same_bits(entry.second, serial.at(entry.first)));
    }
  }
}

TEST_CASE("linear and relu fuse") {
  manual_seed(1);
  for (const Shape& shape : {Shape{1, 5}, Shape{37, 300}, Shape{130, 64}, Shape{4, 3, 17}}) {
    for (const Index units : {1, 10, 64, 139}) {
      check_fusion(concat_text("linear:", units, " relu"), randn(shape),
                   [](const Tensor& x, const TensorMap& state, bool /*training*/) {
                     return relu(linear(x, state.at("0.weight"), state.at("0.bias")));
                   });
    }
  }
}

TEST_CASE("convolution, relu and max-pooling fuse") {
  const std::vector<PoolOptions> pools{{2, 2, 0}, {3, 3, 0}, {3, 2, 1},
                                       {2, 1, 0}, {2, 2, 1}, {2, 3, 0}};
  for (int seed = 0; seed < 72; ++seed) {
    CAPTURE(seed);
    manual_seed(seed);
    const PoolOptions& pool = pools[seed % pools.size()];
    const bool rectifies = seed / pools.size() % 4 != 0;
    const bool has_pool = seed / pools.size() % 4 != 1;
    const Index kernel = one_of({1, 3, 3, 3, 5});
    const Index groups = one_of({1, 1, 1, 2});
    const ConvOptions options{
        .stride = one_of({1, 1, 1, 2}), .padding = one_of({0, kernel / 2}), .groups = groups};
    const Shape shape{one_of({1, 2, 9}), groups * one_of({1, 3, 16, 33}), draw_between(9, 20),
                      draw_between(9, 20)};
    std::string text = concat_text(
        "conv:", groups * one_of({1, 6, 16, 32, 70}), ",", kernel, ",stride=", options.stride.width,
        ",padding=", options.padding.width, ",groups=", groups, rectifies ? " relu" : "");
    if (has_pool) {
      text += concat_text(" maxpool:", pool.kernel.width, ",stride=", pool.stride.width,
                          ",padding=", pool.padding.width);
    }
    // On a blank image every window is a tie.
    const Tensor images = seed % 5 == 0 ? zeros(shape) : randn(shape);
    check_fusion(text, images, [&](const Tensor& x, const TensorMap& state, bool /*training*/) {
      Tensor y = conv2d(x, state.at("0.weight"), state.at("0.bias"), options);
      y = rectifies ? relu(y) : y;
      return has_pool ? max_pool2d(y, pool) : y;
    });
  }
}

TEST_CASE("batch-norm and relu fuse") {
  manual_seed(1);
  for (const Shape& shape : {Shape{9, 1}, Shape{40, 139}, Shape{3, 17, 30}, Shape{5, 16, 40, 40}}) {
    for (const bool training : {true, false}) {
      const Unfused unfused = [](const Tensor& x, const TensorMap& state, bool mode) {
        return relu(normalize(x, state, "0", mode));
      };
      check_fusion("batchnorm relu", randn(shape), unfused, training);
    }
  }
}

TEST_CASE("residual blocks equal their separate ops") {
  const bool training = GENERATE(true, false);
  const Index stride = GENERATE(1, 2);
  const Index width = GENERATE(5, 20);
  const std::string options = concat_text(width, ",stride=", stride);
  manual_seed(1);
  const Tensor images = randn({3, 20, 9, 10});

  const Unfused basic = [&](const Tensor& x, const TensorMap& state, bool mode) {
    const Block block{state, mode};
    const Tensor hidden = relu(block.norm("bn1", block.conv("conv1", x, stride)));
    return relu(block.norm("bn2", block.conv("conv2", hidden)) + block.shortcut(x, stride));
  };
  const Unfused bottleneck = [&](const Tensor& x, const TensorMap& state, bool mode) {
    const Block block{state, mode};
    const Tensor narrow = relu(block.norm("bn1", block.conv("conv1", x)));
    const Tensor hidden = relu(block.norm("bn2", block.conv("conv2", narrow, stride)));
    return relu(block.norm("bn3", block.conv("conv3", hidden)) + block.shortcut(x, stride));
  };
  const Unfused preact = [&](const Tensor& x, const TensorMap& state, bool mode) {
    const Block block{state, mode};
    const Tensor activated = relu(block.norm("bn1", x));
    const Tensor hidden = relu(block.norm("bn2", block.conv("conv1", activated, stride)));
    return block.conv("conv2", hidden) +
           (block.downsamples() ? block.conv("downsample.0", activated, stride) : x);
  };
  check_fusion("block:" + options, images, basic, training);
  check_fusion("bottleneck:" + options, images, bottleneck, training);
  check_fusion("preact:" + options, images, preact, training);
}

TEST_CASE("fused layers keep NaN") {
  for (const char* text : {"linear:20 relu", "conv:20,3,padding=1 relu",
                           "conv:20,3,padding=1 relu maxpool:2", "batchnorm relu", "block:16"}) {
    CAPTURE(text);
    for_each_isa_and_dtype([&](DType dtype) {
      const Tensor images = ones({2, 16, 8, 8}, dtype);
      images[0][0][0][0].fill_(std::nan(""));
      nn::Sequential model = make_model(text, images.shape(), dtype);
      model.eval();
      const Tensor y = model(images);
      CHECK(std::isnan(y[0][0][0][0].item()));
      CHECK(is_finite(y[1]).all().item<bool>());
    });
  }
}

TEST_CASE("a model's bits are the same at any thread count", "[threads]") {
  for (const char* text :
       {"mlp", "cnn", "cnn4", "lenet",
        "conv:16,3 block:16 block:32,stride=2 bottleneck:8 avgpool:2 layernorm gap linear"}) {
    CAPTURE(text);
    for_each_isa_and_dtype([&](DType dtype) {
      check_any_thread_count([&] {
        const Tensor images = randn({21, 1, 28, 28});
        nn::Sequential model = make_model(text, images.shape(), dtype);
        return one_pass(
            model, [&](const Tensor& x) { return model(x); }, images, dtype);
      });
    });
  }
}

TEST_CASE("a large op's bits are the same at any thread count", "[threads]") {
  const std::vector<std::function<Tensor(Inputs)>> ops{
      [](Inputs x) { return tanh(x[0] * x[1][0]).sum(); },
      [](Inputs x) { return x[0].var(0) + x[1].logsumexp(0); },
      [](Inputs x) { return x[0].mean(1) + x[1].max(1); },
      [](Inputs x) { return matmul(x[0].transpose(), x[1]); },
      [](Inputs x) {
        return matmul(x[0].reshape({7, 100, 301}), x[1].reshape({7, 301, 100}));
      },
      [](Inputs x) { return cross_entropy(dropout(x[0], 0.3), randint(0, 301, {700})); },
      [](Inputs x) {
        return gather(x[0], 1, randint(0, 9, {700, 301})) / 3;
      },
      [](Inputs x) { return layer_norm(x[0], x[1][0], x[1][1]); },
  };
  for (std::size_t op = 0; op < ops.size(); ++op) {
    CAPTURE(op);
    check_any_thread_count([&] {
      return value_and_gradients(ops[op], {randn({700, 301}), randn({700, 301})}, DType::f32);
    });
  }
}

}  // namespace
}  // namespace gradus::testing
