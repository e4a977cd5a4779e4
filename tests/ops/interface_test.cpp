// Creation, types, edits in place, dropout and printing.
#include <algorithm>
#include <sstream>

#include "ops/checks.hpp"

namespace gradus::testing {
namespace {

using Numbers = std::vector<double>;

Numbers values_of(const Tensor& x) {
  return x.to_vector<double>();
}

TEST_CASE("new tensors hold what their names say") {
  CHECK(values_of(zeros({2, 1})) == Numbers{0, 0});
  CHECK(values_of(ones({}, DType::i64)) == Numbers{1});
  CHECK(values_of(full({2}, 2.5)) == Numbers{2.5, 2.5});
  CHECK(values_of(eye(2)) == Numbers{1, 0, 0, 1});
  CHECK(eye(0).shape() == Shape{0, 0});
  CHECK(values_of(arange(3)) == Numbers{0, 1, 2});
  CHECK(values_of(arange(1, 8, 3)) == Numbers{1, 4, 7});
  CHECK(values_of(arange(5, 1, -2)) == Numbers{5, 3});
  CHECK(arange(5, 1).numel() == 0);
  CHECK(values_of(linspace(1, 2, 3)) == Numbers{1, 1.5, 2});
  CHECK(values_of(linspace(4, 9, 1)) == Numbers{4});
  CHECK(linspace(0.1, 0.7, 1000, DType::f64)[-1].item() == 0.7);
  CHECK(zeros_like(arange(3)).dtype() == DType::i64);
}

TEST_CASE("tensor copies values, and borrow shares them") {
  std::vector<float> values{1, 2, 3, 4};
  const Tensor copy = tensor(values, {2, 2});
  const Tensor view = borrow(values, {2, 2});
  values[1] = 7;
  view[1] *= 2;
  CHECK(values_of(copy) == Numbers{1, 2, 3, 4});
  CHECK(values_of(view) == Numbers{1, 7, 6, 8});
  CHECK(values[3] == 8);
  CHECK(tensor({1.0, 2.0}).dtype() == DType::f32);
  CHECK(tensor({1, 2}).dtype() == DType::i64);
  CHECK(tensor(Numbers{0.1}).item() == 0.1);
  CHECK(tensor(std::vector<bool>{true, false}).dtype() == DType::boolean);
  CHECK_THROWS_WITH(tensor(values, {3}), mentions("needs 3 values, but there are 4"));
  CHECK_THROWS_WITH(borrow(values, {5}), mentions("needs 5 values, but there are 4"));
}

// Each bound is five standard errors of its estimate.
TEST_CASE("random tensors follow their distributions") {
  constexpr Index count = 250'000;
  const double error = 5 / std::sqrt(count);
  manual_seed(1);
  const Tensor normal = randn({count}, DType::f64);
  CHECK_THAT(normal.mean().item(), WithinAbs(0, error));
  CHECK_THAT(normal.var().item(), WithinAbs(1, error * std::sqrt(2)));
  CHECK_THAT((abs(normal) > 2).mean().item(), WithinAbs(0.0455, error * 0.21));
  CHECK_THAT((normal.slice(0, 1) * normal.slice(0, 0, -1)).mean().item(), WithinAbs(0, error));

  const Tensor uniform = rand({count});
  CHECK(uniform.min().item() >= 0);
  CHECK(uniform.max().item() < 1);
  CHECK_THAT(uniform.mean().item(), WithinAbs(0.5, error / std::sqrt(12)));

  for (const double share : values_of(one_hot(randint(-2, 3, {count}) + 2, 5).mean(0))) {
    CHECK_THAT(share, WithinAbs(0.2, error * 0.4));
  }

  Numbers shuffled = values_of(randperm(100));
  CHECK_FALSE(std::is_sorted(shuffled.begin(), shuffled.end()));
  std::sort(shuffled.begin(), shuffled.end());
  CHECK(shuffled == values_of(arange(100)));
}

TEST_CASE("a seed repeats its random tensors, and each draw differs") {
  manual_seed(5);
  const Numbers first = values_of(randn({8}));
  CHECK(values_of(randn({8})) != first);
  manual_seed(5);
  CHECK(values_of(randn({8})) == first);
}

TEST_CASE("dropout zeroes its share, scales the rest, and uses one mask both ways") {
  constexpr Index side = 300;
  constexpr double p = 0.75;
  manual_seed(1);
  for_each_isa_and_dtype([&](DType dtype) {
    const Tensor x = with_random_strides(ones({side, side}, dtype)).requires_grad_();
    const Tensor y = dropout(x, p);
    y.sum().backward();
    CHECK(((y == 0) | (y == 4)).all().item<bool>());
    CHECK_THAT((y == 0).mean().item(), WithinAbs(p, 5 * std::sqrt(p * (1 - p)) / side));
    CHECK(equal(x.grad(), y));
    CHECK_FALSE(equal(dropout(x, p), y));
  });
}

TEST_CASE("types combine as in PyTorch") {
  using enum DType;
  const auto of = [](DType dtype) { return ones({2}, dtype); };
  CHECK((of(f32) + of(f64)).dtype() == f64);
  CHECK((of(i64) * of(f32)).dtype() == f32);
  CHECK((of(u8) + of(i64)).dtype() == i64);
  CHECK((of(boolean) + of(u8)).dtype() == u8);
  CHECK((of(i64) / of(i64)).dtype() == f32);
  CHECK(where(of(boolean), of(i64), of(f64)).dtype() == f64);
  CHECK(cat({of(i64), of(f32)}).dtype() == f32);

  // A number, or a tensor with no axes, changes the kind but never the width.
  CHECK((of(f32) * 0.1).dtype() == f32);
  CHECK((of(u8) + 1).dtype() == u8);
  CHECK((of(i64) + 0.5).dtype() == f32);
  CHECK((of(boolean) + 1).dtype() == i64);
  CHECK((of(f32) + ones({}, f64)).dtype() == f32);
  CHECK((of(i64) + ones({}, f64)).dtype() == f64);

  CHECK(of(u8).sum().dtype() == i64);
  CHECK(of(boolean).sum().dtype() == i64);
  CHECK(of(u8).max().dtype() == u8);
  CHECK(of(f32).argmax().dtype() == i64);
  CHECK(exp(of(i64)).dtype() == f32);
  CHECK(abs(of(i64)).dtype() == i64);
  CHECK((of(f32) < of(f64)).dtype() == boolean);
}

TEST_CASE("numbers and integers keep their digits") {
  constexpr Index odd = (Index{1} << 53) + 1;  // no double holds it
  const Tensor large = tensor({odd, Index{1}});
  CHECK((large + 2)[0].item<Index>() == odd + 2);
  CHECK(large.sum().item<Index>() == odd + 1);
  CHECK(large.max().item<Index>() == odd);
  CHECK(floor(large)[0].item<Index>() == odd);
  CHECK_FALSE((large == odd - 1)[0].item<bool>());
  CHECK((ones({1}, DType::f64) * 0.1).item() == 0.1);
  CHECK(full({300}, 255, DType::u8).sum().item<Index>() == 76500);
  CHECK(values_of(tensor({-1.7, 1.7}).to(DType::i64)) == Numbers{-1, 1});
  CHECK(values_of(tensor({-0.5, 0.0, 256.0}).to(DType::boolean)) == Numbers{1, 0, 1});
  CHECK(values_of(tensor({7, -7}) / 2) == Numbers{3.5, -3.5});
}

TEST_CASE("each gradient has its own input's type and shape") {
  const Tensor column = ones({4, 1}).requires_grad_();
  const Tensor row = full({1, 4}, 2, DType::f64).requires_grad_();
  (column * row).sum().backward();
  CHECK(column.grad().dtype() == DType::f32);
  CHECK(row.grad().dtype() == DType::f64);
  CHECK(relative_error(column.grad(), full({4, 1}, 8)) == 0);
  CHECK(relative_error(row.grad(), full({1, 4}, 4)) == 0);
}

TEST_CASE("reductions of nothing give their neutral values") {
  const Tensor none = zeros({0, 2});
  CHECK(values_of(none.sum(0)) == Numbers{0, 0});
  CHECK(std::isnan(none.mean().item()));
  CHECK(none.all().item<bool>());
  CHECK_FALSE(none.any().item<bool>());
  CHECK(none.max(1).shape() == Shape{0});
  CHECK(std::isnan(ones({1}).var().item()));
}

TEST_CASE("equal and allclose look at shapes and values") {
  const Tensor x = tensor({1.0, 100.0});
  CHECK(equal(x, x.clone()));
  CHECK_FALSE(equal(x, x.unsqueeze(0)));
  CHECK_FALSE(equal(x, x + 1e-4));
  CHECK(allclose(x * 1.000005, x));
  CHECK_FALSE(allclose(x * 1.00002, x));
  CHECK(allclose(x + 0.5, x, 0, 0.5));
  CHECK(allclose(x / 0, x / 0));
  CHECK_FALSE(allclose(x, x / 0));
  CHECK_FALSE(allclose(log(-x), log(-x)));
}

TEST_CASE("edits are seen through every view") {
  const Tensor x = arange(6).to(DType::f32).reshape({2, 3});
  x[0] += 10;
  x.select(1, 2) *= tensor({2.0, -1.0});
  x.transpose()[0].zero_();
  CHECK(values_of(x) == Numbers{0, 11, 24, 0, 4, -5});
  x.slice(1, 1).clamp_(0, 12);
  x[1] -= 1;
  x /= 2;
  CHECK(values_of(x) == Numbers{0, 5.5, 6, -0.5, 1.5, -0.5});
  x.copy_(arange(3));
  CHECK(values_of(x) == Numbers{0, 1, 2, 0, 1, 2});
}

TEST_CASE("an edit whose source overlaps its target gives the out-of-place result") {
  manual_seed(1);
  const Tensor x = randn({150, 150});
  const Tensor symmetric = x + x.transpose();
  x += x.transpose();
  CHECK(relative_error(x, symmetric) == 0);

  const Tensor centred = x - x[0];
  x -= x[0];
  CHECK(relative_error(x, centred) == 0);

  const Tensor shifted = arange(20'000);
  shifted.slice(0, 1).copy_(shifted.slice(0, 0, -1));
  CHECK(relative_error(shifted.slice(0, 1), arange(19'999)) == 0);
}

TEST_CASE("an edit is recorded, or refused, but never gives a wrong gradient") {
  const Tensor x = tensor({2.0, 3.0}).requires_grad_();
  SECTION("of a result") {
    const Tensor y = x + 1;
    y *= y;
    y += x;
    y.sum().backward();
    CHECK(values_of(x.grad()) == Numbers{7, 9});
  }
  SECTION("of a plain tensor, by one with a history") {
    const Tensor total = zeros({2});
    total += 3 * x;
    total.sum().backward();
    CHECK(values_of(x.grad()) == Numbers{3, 3});
  }
  SECTION("of a leaf") {
    CHECK_THROWS_WITH(x += 1, mentions("NoGrad"));
    const NoGrad no_grad;
    x += 1;
    CHECK(values_of(x) == Numbers{3, 4});
  }
  SECTION("of a view, or of a value that backward needs") {
    const Tensor y = exp(x);
    CHECK_THROWS_AS(y[0] += 1, Error);
    CHECK_THROWS_AS(y += 1, Error);
    y.detach().zero_();
    CHECK_THROWS_AS(y.sum().backward(), Error);
  }
}

TEST_CASE("tensors print in aligned columns, with their type and shape") {
  CHECK(to_text(tensor({1.0, -2.5, 30.0, 1.0 / 3}).reshape({2, 2})) ==
        "[[      1,    -2.5],\n"
        " [     30, 0.33333]] (f32 [2, 2])");
  CHECK(to_text(arange(4).reshape({2, 1, 2})) == "[[[0, 1]],\n\n [[2, 3]]] (i64 [2, 1, 2])");
  CHECK(to_text(arange(2) > 0) == "[false,  true] (bool [2])");
  CHECK(to_text(full({1}, 200, DType::u8)) == "[200] (u8 [1])");
  CHECK(to_text(full({}, 2, DType::f64).requires_grad_()) == "2 (f64 [], requires grad)");
  CHECK(to_text(zeros({0, 3})) == "[] (f32 [0, 3])");
  CHECK(to_text(Tensor()) == "undefined");
  CHECK(to_text(arange(1001)) == "[   0,    1,    2, ...,  998,  999, 1000] (i64 [1001])");
  CHECK(to_text(tensor({1.0, -1.0, 0.0}) / 0) == "[ inf, -inf,  nan] (f32 [3])");

  std::ostringstream stream;
  stream << arange(2) << " " << Shape{2, 3};
  CHECK(stream.str() == "[0, 1] (i64 [2]) [2, 3]");
}

TEST_CASE("a matrix and a single number can be written out") {
  const Tensor matrix = tensor({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}});
  CHECK(matrix.shape() == Shape{2, 3});
  CHECK(matrix.to_vector<int>() == std::vector{1, 2, 3, 4, 5, 6});
  CHECK_THROWS_WITH(tensor({{1, 2}, {3}}), mentions("equally long"));
  CHECK(tensor(2.5).dim() == 0);
  CHECK(tensor(2.5).item() == 2.5);
  CHECK(zeros({1, 3, 1, 2}).squeeze().shape() == Shape{3, 2});
}

}  // namespace
}  // namespace gradus::testing
