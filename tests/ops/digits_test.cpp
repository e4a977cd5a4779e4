// Long sums, and values far from zero, keep their digits.
#include "ops/checks.hpp"
#include "ops/plain.hpp"

namespace gradus::testing {
namespace {

// 0 and `high` in turn.
Tensor alternating(Index count, double high, DType dtype) {
  return tensor({0.0, high}, dtype).expand({count / 2, 2}).reshape({1, count});
}

TEST_CASE("equal values normalise to 0, and have no variance") {
  for_each_isa_and_dtype([](DType dtype) {
    for (const Index count : {7, 768, 5000}) {
      for (const double value : {0.7, 4321.7, -1e9 / 3}) {
        CAPTURE(count, value);
        const Tensor row = full({1, count}, value, dtype);
        const Tensor one = ones({1}, dtype);
        for (const double eps : {1e-5, 0.0}) {
          const Tensor y = layer_norm(row, ones({count}, dtype), zeros({count}, dtype), eps);
          CHECK(relative_error(y, zeros_like(row)) == 0);
          const Tensor z =
              batch_norm(row.transpose(), {one, 0 * one, 0 * one, 1 * one}, {.eps = eps});
          CHECK(relative_error(z.transpose(), zeros_like(row)) == 0);
        }
        CHECK(row.var().item() == 0);
        CHECK(row.std(1).item() == 0);
      }
    }
  });
}

TEST_CASE("layer_norm and var are exact to rounding, far from zero and beside an outlier") {
  manual_seed(1);
  const Tensor far = 0.01 * randn({6, 100}) + 4321.7;
  const Tensor outliers = randn({6, 100});
  outliers.select(1, 0).fill_(1e4);
  const Tensor weight = randn({100});
  const Tensor bias = zeros({100});
  const auto check_like = [&](const Tensor& x, const Tensor& reference) {
    check_op([](Inputs in) { return layer_norm(in[0], in[1], in[2]); }, {x, weight, bias},
             plain::layer_norm(reference, weight, bias), {.terms = 6});
  };
  check_like(far, far - 4322);  // the subtraction is exact, and changes no result
  check_like(outliers, outliers);
  const Tensor steps = tensor({0.0, 1.0, 1.0});  // their mean is no f32
  CHECK_THAT((steps + 0x1p23).var().item(), WithinRel(1.0 / 3, 1e-6));
}

TEST_CASE("the average of a large window keeps its digits") {
  const Tensor image = full({1, 1, 2000, 2000}, 0.7);
  const Tensor ramp = arange(Index{601} * 5).reshape({1, 601, 5}).transpose().to(DType::f32);
  for (const Isa isa : available_isas()) {
    const UseIsa use(isa);
    CAPTURE(to_text(isa));
    CHECK_THAT(avg_pool2d(image, {2000}).item(), WithinAbs(0.7, 1e-5));
    CHECK_THAT(adaptive_avg_pool2d(image, 1).item(), WithinAbs(0.7, 1e-5));
    CHECK_THAT(avg_pool1d(image.flatten(2), {4'000'000}).item(), WithinAbs(0.7, 1e-5));
    CHECK(equal(avg_pool1d(ramp, {601}).flatten(), linspace(1500, 1504, 5)));

    std::array<float, 1> mean{};
    nn::Inference(nn::GlobalAvgPool(), {1, 2000, 2000}).run(image.span<float>(), mean);
    CHECK_THAT(mean[0], WithinAbs(0.7, 1e-5));
  }
}

TEST_CASE("layer_norm and softmax keep their digits over a long row") {
  constexpr Index count = 2'000'000;
  for (const Isa isa : available_isas()) {
    const UseIsa use(isa);
    CAPTURE(to_text(isa));
    const Tensor x = alternating(count, 0.7, DType::f32);
    const Tensor y = layer_norm(x, ones({count}), zeros({count}), 0);
    CHECK_THAT(y[0][1].item(), WithinRel(1, 1e-5));
    CHECK_THAT(softmax(x)[0][0].item(), WithinRel(2 / (count * (1 + std::exp(0.7))), 1e-5));
  }
}

}  // namespace
}  // namespace gradus::testing
