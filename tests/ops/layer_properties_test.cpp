// Products, convolutions, pooling and normalisation against plain loops. The sizes lie on both
// sides of the kernels' edges: vector widths, register tiles, depth blocks and tasks.
#include "ops/checks.hpp"
#include "ops/plain.hpp"

namespace gradus::testing {
namespace {

Index draw_channels() {
  return draw_between(0, 1) == 0 ? one_of({1, 2, 3, 4, 8, 16, 32, 48, 64, 128})
                                 : draw_between(1, one_of({20, 70, 140}));
}

Index draw_side() {
  return draw_between(1, one_of({4, 10, 20, 40}));
}

Index draw_batch() {
  return one_of({0, 1, 1, 2, 2, 3, 3, 5, 8, 17, 33, 40});
}

Sides draw_sides(Index least, Index most) {
  return {draw_between(least, most), draw_between(least, most)};
}

// Weights of the size that initialisers give them, which keeps the outputs near 1.
Tensor draw_weights(const Shape& shape, Index fan_in) {
  return randn(shape) / std::sqrt(std::max<Index>(fan_in, 1));
}

Shape draw_images(Index most_elements = 60'000) {
  while (true) {
    const Shape shape{draw_batch(), draw_channels(), draw_side(), draw_side()};
    if (shape.product() <= most_elements) {
      return shape;
    }
  }
}

struct Convolution {
  Shape images;
  Index outputs;
  Sides kernel;
  ConvOptions options;

  Shape filters() const {
    return {outputs, images[1] / options.groups, kernel.height, kernel.width};
  }
  bool fits() const {
    return options.dilation.height * (kernel.height - 1) < images[2] + 2 * options.padding.height &&
           options.dilation.width * (kernel.width - 1) < images[3] + 2 * options.padding.width;
  }
  Index pixels() const { return images.without(1).product(); }
};

void check_convolution(const Convolution& conv) {
  const ConvOptions& options = conv.options;
  const Tensor images = randn(conv.images);
  const Tensor weight = draw_weights(conv.filters(), conv.filters().without(0).product());
  const Tensor bias = randn({conv.outputs});
  const bool is_3x3 = conv.kernel.height == 3 && conv.kernel.width == 3;
  CAPTURE(options.stride.height, options.stride.width, options.padding.height,
          options.padding.width, options.dilation.height, options.dilation.width, options.groups);
  TensorMap expected = plain::conv2d(images, weight, bias, options);
  const double bound = is_3x3 ? fast_convolution_bound : rounding_bound(DType::f32);
  check_op([&](Inputs x) { return conv2d(x[0], x[1], x[2], options); }, {images, weight, bias},
           expected, {conv.pixels(), bound});

  // A first layer's images need no gradient, and a frozen layer's weights need none.
  const Tensor only_images = expected.extract("dx0").mapped();
  check_op([&](Inputs x) { return conv2d(x[0].detach(), x[1], x[2], options); },
           {images, weight, bias}, expected, {conv.pixels(), bound});
  check_op([&](Inputs x) { return conv2d(x[0], x[1].detach(), x[2].detach(), options); },
           {images, weight, bias}, {{"y", expected.at("y")}, {"dx0", only_images}}, {1, bound});
}

// Checks `count` convolutions from `draw`, passing over those that are impossible or slow.
void check_convolutions(int count, const std::function<Convolution()>& draw) {
  constexpr Index most_products = 12'000'000;
  for (int seed = 0; count > 0; ++seed) {
    manual_seed(seed);
    const Convolution conv = draw();
    if (conv.fits() && conv.pixels() * conv.filters().product() <= most_products) {
      CAPTURE(seed);
      check_convolution(conv);
      --count;
    }
  }
}

TEST_CASE("matmul works at any sizes and strides") {
  for (int seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    manual_seed(seed);
    const Index rows = seed % 25 == 0 ? 0 : draw_channels();
    const Index depth = seed % 3 == 0 ? one_of({0, 1, 255, 256, 257, 513, 1100}) : draw_channels();
    const Index columns = seed % 10 == 1 ? one_of({0, 257, 530}) : draw_channels();
    const Tensor a = randn({rows, depth});
    const Tensor b = draw_weights({depth, columns}, depth);
    check_op([](Inputs x) { return matmul(x[0], x[1]); }, {a, b}, plain::matmul(a, b),
             {std::max(rows, columns)});
  }
}

TEST_CASE("matmul broadcasts its batch axes") {
  for (int seed = 0; seed < 80; ++seed) {
    CAPTURE(seed);
    manual_seed(seed);
    const Shape batch{one_of({0, 1, 2, 3, 3}), draw_between(1, 5)};
    const auto draw_matrices = [&](Index rows, Index columns) {
      Shape shape{rows, columns};
      for (Index axis = 1, first = draw_between(0, 2); axis >= first; --axis) {
        shape = shape.with_inserted(0, one_of({1, batch[axis], batch[axis]}));
      }
      return randn(shape);
    };
    const Index depth = draw_side();
    const Tensor a = draw_matrices(draw_side(), depth);
    const Tensor b = draw_matrices(depth, draw_side());
    check_op([](Inputs x) { return matmul(x[0], x[1]); }, {a, b}, plain::matmul(a, b),
             {batch.product() * std::max(a.size(-2), b.size(-1))});
  }
}

TEST_CASE("linear works at any sizes and strides") {
  for (int seed = 0; seed < 80; ++seed) {
    CAPTURE(seed);
    manual_seed(seed);
    const Index depth = seed % 3 == 0 ? one_of({257, 784}) : draw_channels();
    const Index rows = seed % 10 == 1 ? one_of({128, 300, 600}) : draw_batch();
    const Tensor input = randn(seed % 4 == 0 ? Shape{rows, 3, depth} : Shape{rows, depth});
    const Tensor weight = draw_weights({draw_channels(), depth}, depth);
    const Tensor bias = randn({weight.size(0)});
    check_op([](Inputs x) { return linear(x[0], x[1], x[2]); }, {input, weight, bias},
             plain::linear(input, weight, bias), {rows});
  }
}

TEST_CASE("3x3 convolutions of stride 1 work at any sizes") {
  check_convolutions(90, [] {
    return Convolution{draw_images(), draw_channels(), 3, {.padding = one_of({0, 1, 1, 1, 2})}};
  });
}

TEST_CASE("5x5 convolutions of stride 1 work at any sizes") {
  check_convolutions(40, [] {
    return Convolution{draw_images(), draw_channels(), 5, {.padding = one_of({0, 2, 2, 3})}};
  });
}

TEST_CASE("convolutions with few outputs work at any sizes") {
  check_convolutions(60, [] {
    return Convolution{draw_images(),
                       draw_between(1, 8),
                       {draw_between(1, 4), draw_between(2, 5)},
                       {.stride = one_of({1, 1, 2}), .padding = draw_between(0, 2)}};
  });
}

TEST_CASE("depthwise convolutions work at any sizes") {
  check_convolutions(40, [] {
    const Shape images = draw_images();
    return Convolution{images,
                       images[1],
                       {draw_between(1, 5), draw_between(1, 5)},
                       {draw_between(1, 2), draw_between(0, 2), draw_between(1, 2), images[1]}};
  });
}

TEST_CASE("the convolutions of real models work") {
  const std::vector<Convolution> convolutions{
      {{40, 1, 28, 28}, 32, 3, {.padding = 1}},
      {{9, 32, 14, 14}, 64, 3, {.padding = 1}},
      {{2, 32, 26, 26}, 32, 3, {}},
      {{5, 16, 32, 32}, 16, 3, {.padding = 1}},
      {{1, 24, 40, 39}, 40, 3, {.padding = 1}},
      {{33, 64, 4, 4}, 64, 3, {.padding = 1}},
      {{3, 140, 7, 8}, 130, 3, {.padding = 1}},
      {{5, 272, 2, 2}, 80, 3, {.padding = 1}},
      {{3, 16, 32, 32}, 32, 3, {.stride = 2, .padding = 1}},
      {{3, 300, 8, 8}, 70, 1, {.stride = 2}},
      {{17, 6, 14, 14}, 16, 5, {}},
      {{2, 3, 40, 40}, 64, 7, {.stride = 2, .padding = 3}},
  };
  manual_seed(1);
  for (const Convolution& conv : convolutions) {
    check_convolution(conv);
  }
}

TEST_CASE("convolutions work with any kernel, stride, padding and dilation") {
  check_convolutions(120, [] {
    const Sides kernel = draw_between(0, 1) == 0 ? draw_sides(1, 5) : one_of({1, 3, 5});
    return Convolution{draw_images(),
                       draw_channels(),
                       kernel,
                       {draw_sides(1, one_of({1, 3})), draw_sides(0, one_of({0, 1, 4})),
                        draw_sides(1, one_of({1, 3}))}};
  });
}

TEST_CASE("grouped and depthwise convolutions work") {
  check_convolutions(60, [] {
    const bool depthwise = draw_between(0, 1) == 0;
    const Index groups = depthwise ? draw_channels() : draw_between(2, 4);
    const Index inputs = groups * (depthwise ? 1 : draw_between(1, 35));
    const Index outputs = groups * (depthwise ? one_of({1, 1, 2}) : draw_between(1, 35));
    return Convolution{draw_images(20'000).with(1, inputs).with(0, draw_between(1, 3)),
                       outputs,
                       one_of({1, 2, 3, 3, 5}),
                       {draw_sides(1, 2), draw_sides(0, 2), draw_sides(1, 2), groups}};
  });
}

TEST_CASE("pooling works with any window, and the first of equal values wins") {
  for (int seed = 0; seed < 100; ++seed) {
    manual_seed(seed);
    const Shape shape = draw_images();
    const Tensor images = seed % 2 == 0 ? randn(shape) : randint(-3, 1, shape).to(DType::f32);
    const Index side = seed % 3 == 0 ? 2 : draw_between(1, 5);
    const Sides kernel{std::min(side, shape[2]), std::min(one_of({side, side, 3}), shape[3])};
    const Sides padding{draw_between(0, kernel.height / 2), draw_between(0, kernel.width / 2)};
    const PoolOptions options = seed % 3 == 0 ? PoolOptions{kernel, kernel, 0}
                                              : PoolOptions{kernel, draw_sides(1, 4), padding};
    CAPTURE(seed);
    check_op([&](Inputs x) { return max_pool2d(x[0], options); }, {images},
             plain::pool2d(plain::Pool::max, images, options));
    check_op([&](Inputs x) { return avg_pool2d(x[0], options); }, {images},
             plain::pool2d(plain::Pool::average, images, options));
  }
}

TEST_CASE("adaptive pooling shrinks or stretches to any size") {
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    manual_seed(seed);
    const Tensor images = randn(draw_images(20'000));
    const Sides size = draw_sides(1, one_of({1, 3, 7}));
    check_op([&](Inputs x) { return adaptive_max_pool2d(x[0], size); }, {images},
             plain::adaptive_pool2d(plain::Pool::max, images, size));
    check_op([&](Inputs x) { return adaptive_avg_pool2d(x[0], size); }, {images},
             plain::adaptive_pool2d(plain::Pool::average, images, size));
  }
}

// The mean of `term(value, channel)` over each channel.
std::vector<double> channel_means(const Tensor& x,
                                  const std::function<double(double, Index)>& term) {
  const Index inner = x.numel() / (x.size(0) * x.size(1));
  const Index channels = x.size(1);
  const double count = x.size(0) * inner;
  std::vector<long double> sums(channels);
  Index i = 0;
  for (const double value : x.to_vector<double>()) {
    const Index channel = i++ / inner % channels;
    sums[channel] += term(value, channel) / count;
  }
  return {sums.begin(), sums.end()};
}

TEST_CASE("batch-norm normalises any shape, and moves its running statistics") {
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    manual_seed(seed);
    const Shape images = seed == 0 ? Shape{12, 5, 40, 40} : draw_images();
    Shape shape(images.begin(), images.end() - seed % 3);
    shape[0] = std::max<Index>(shape[0], 8);
    const Index channels = shape[1];
    const Index rows = shape.product() / channels;
    const Tensor input = 2 * randn(shape) + 1;
    const Tensor weight = randn({channels});
    const Tensor bias = randn({channels});
    const std::vector<double> mean = channel_means(input, [](double x, Index) { return x; });
    const std::vector<double> variance = channel_means(input, [&](double x, Index channel) {
      return (x - mean[channel]) * (x - mean[channel]) * rows / (rows - 1);
    });
    const auto normalize = [&](Inputs x) {
      const DType dtype = x[0].dtype();
      const BatchNormTensors tensors{x[1], x[2], ones({channels}, dtype),
                                     full({channels}, 2, dtype)};
      Tensor y = batch_norm(x[0], tensors, {.momentum = 0.25});
      CHECK(relative_error(tensors.running_mean, 0.75 + 0.25 * tensor(mean)) <=
            rounding_bound(dtype));
      CHECK(relative_error(tensors.running_var, 1.5 + 0.25 * tensor(variance)) <=
            rounding_bound(dtype));
      return y;
    };
    check_op(normalize, {input, weight, bias}, plain::batch_norm(input, weight, bias), {rows});
  }
}

TEST_CASE("layer-norm normalises rows of any length") {
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    manual_seed(seed);
    const Index columns = seed % 8 == 0 ? 1030 : 7 + draw_channels();
    const Tensor input = 2 * randn({draw_batch(), one_of({1, 9}), columns}) + 1;
    const Tensor weight = randn({columns});
    const Tensor bias = randn({columns});
    check_op([](Inputs x) { return layer_norm(x[0], x[1], x[2]); }, {input, weight, bias},
             plain::layer_norm(input, weight, bias), {input.numel() / columns});
  }
}

// E[x²] - E[x]² would leave no digit of this variance. The mean itself is rounded by 1000 x 6e-8.
TEST_CASE("normalisation survives a mean that dwarfs the deviation") {
  manual_seed(1);
  const Tensor input = randn({600, 20}) + 1000;
  const Tensor weight = ones({20});
  const Tensor bias = zeros({20});
  for (const Isa isa : available_isas()) {
    const UseIsa use(isa);
    CAPTURE(to_text(isa));
    CHECK(relative_error(batch_norm(input, {weight, bias, zeros({20}), ones({20})}),
                         plain::batch_norm(input, weight, bias).at("y")) <= 2e-4);
    CHECK(relative_error(layer_norm(input, weight, bias),
                         plain::layer_norm(input, weight, bias).at("y")) <= 2e-4);
  }
}

}  // namespace
}  // namespace gradus::testing
