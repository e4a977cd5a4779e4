#include <array>
#include <numeric>

#include "gradus/eigen.hpp"
#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

// Each element is its own row-major position.
Array counting(const Shape& shape) {
  Array array = Array::empty(shape, DType::f64);
  std::iota(array.data<double>(), array.data<double>() + array.numel(), 0);
  return array;
}

// The elements in row-major order, by the definition of strides and nothing else.
Numbers by_definition(const Array& array) {
  Numbers values;
  for (Index position = 0; position < array.numel(); ++position) {
    Index offset = 0;
    for (Index axis = array.dim() - 1, rest = position; axis >= 0; --axis) {
      offset += rest % array.shape()[axis] * array.strides()[axis];
      rest /= array.shape()[axis];
    }
    values.push_back(array.data<double>()[offset]);
  }
  return values;
}

// Up to five axes, sliced, permuted and sometimes broadcast.
Array random_view(RandomStream stream) {
  Index draws = 0;
  const auto below = [&](Index bound) { return static_cast<Index>(stream.below(bound, draws++)); };
  Shape shape;
  for (Index axes = below(5); axes > 0; --axes) {
    shape.push_back(1 + below(7));
  }
  Array view = counting(shape);
  for (Index axis = 0; axis < shape.size(); ++axis) {
    if (below(2) == 0) {
      const Index start = below(shape[axis] + 1);
      const Index step = 1 + below(2);
      view = view.slice(axis, start, pieces_in(shape[axis] - start, step), step);
    }
  }
  view = view.permute(stream.branch(-1).permutation(shape.size()));
  return below(4) == 0 ? view.broadcast_to(view.shape().with_inserted(0, 3)) : view;
}

}  // namespace

TEST_CASE("shapes broadcast by NumPy's rule") {
  CHECK(broadcast_shapes("op", {4, 1}, {3}) == Shape{4, 3});
  CHECK(broadcast_shapes("op", {}, {2, 3}) == Shape{2, 3});
  CHECK(broadcast_shapes("op", {0, 1}, {1, 5}) == Shape{0, 5});
  CHECK_THROWS_WITH(broadcast_shapes("op", {2, 3}, {2}), mentions("[2, 3]") && mentions("[2]"));
}

TEST_CASE("an impossible shape is an error") {
  constexpr Index huge = Index{1} << 32;
  CHECK_THROWS_WITH(zeros({2, -3}), mentions("negative") && mentions("[2, -3]"));
  CHECK_THROWS_WITH(zeros({huge, huge}), mentions("too many elements"));
  CHECK_THROWS_WITH(zeros({1, 1, 1, 1, 1, 1, 1, 1, 1}), mentions("at most 8 axes"));
  CHECK_THROWS_WITH(zeros({2, 3}).size(2), mentions("[2, 3]"));
}

TEST_CASE("a memory order decides the strides") {
  CHECK(Array::empty({2, 3, 4, 5}, DType::f32).strides() == Strides{60, 20, 5, 1});
  const Array channels_last = Array::empty({2, 3, 4, 5}, DType::f32, {0, 2, 3, 1});
  CHECK(channels_last.strides() == Strides{60, 1, 15, 3});
  CHECK(channels_last.memory_order() == Dims{0, 2, 3, 1});
  CHECK(channels_last.is_dense());
  CHECK_FALSE(channels_last.is_contiguous());
}

TEST_CASE("views pick the right elements") {
  const Array x = counting({2, 3});
  CHECK(numbers(x.transpose(0, 1)) == Numbers{0, 3, 1, 4, 2, 5});
  CHECK(numbers(x.slice(1, 0, 2, 2)) == Numbers{0, 2, 3, 5});
  CHECK(numbers(x.slice(1, 1, 1).broadcast_to({2, 2})) == Numbers{1, 1, 4, 4});
}

TEST_CASE("a write through a view reaches the original, and one to a clone does not") {
  const Array x = counting({2, 3});
  x.transpose(0, 1).slice(0, 1, 1).fill(-1);
  x.clone().fill(9);
  CHECK(numbers(x) == Numbers{0, -1, 2, 3, -1, 5});
}

TEST_CASE("reshape copies only when it must") {
  const Array x = counting({4, 6});
  CHECK(x.reshape({2, 2, 6}).data() == x.data());
  CHECK(x.transpose(0, 1).reshape({2, 3, 4}).data() == x.data());
  CHECK(x.slice(1, 0, 3, 2).reshape({12}).data() == x.data());
  CHECK(x.transpose(0, 1).reshape({24}).data() != x.data());
}

TEST_CASE("copies and reshapes of any view keep its values") {
  for (Index seed = 0; seed < 500; ++seed) {
    const Array view = random_view(RandomStream{1}.branch(seed));
    CAPTURE(seed, view.shape(), view.strides());
    const Numbers expected = by_definition(view);
    const Index count = view.numel();
    const Index rows = count % 2 == 0 ? 2 : 1;
    REQUIRE(view.contiguous().is_contiguous());
    REQUIRE(by_definition(view.contiguous()) == expected);
    REQUIRE(by_definition(view.clone()) == expected);
    REQUIRE(by_definition(view.reshape({count})) == expected);
    REQUIRE(by_definition(view.reshape({rows, 1, count / rows})) == expected);
    REQUIRE(by_definition(view.to(DType::i64).to(DType::f32).to(DType::f64)) == expected);
  }
}

TEST_CASE("a large transposed copy is right at the edges of its blocks") {
  const Array view = counting({3, 131, 259}).permute({0, 2, 1});
  CHECK((by_definition(view.contiguous()) == by_definition(view)));
}

TEST_CASE("a copy between overlapping views reads the old values") {
  const Array line = counting({5});
  line.slice(0, 1, 4).copy_from(line.slice(0, 0, 4));
  CHECK(numbers(line) == Numbers{0, 0, 1, 2, 3});

  const Array square = counting({2, 2});
  square.copy_from(square.transpose(0, 1));
  CHECK(numbers(square) == Numbers{0, 2, 1, 3});
}

TEST_CASE("tensors come from vectors, spans and borrowed memory") {
  std::array<float, 4> memory{1, 2, 3, 4};
  const Tensor copied = tensor(std::span<const float>(memory), {2, 2});
  const Tensor borrowed = borrow(memory, {2, 2});
  borrowed *= 10;
  CHECK(memory == std::array<float, 4>{10, 20, 30, 40});
  CHECK(numbers(copied) == Numbers{1, 2, 3, 4});
  CHECK(borrowed.span<float>().data() == memory.data());

  CHECK(tensor(std::vector<int>{1}).dtype() == DType::i64);
  CHECK(tensor(std::vector<bool>{true, false}).to_vector<bool>() == std::vector<bool>{true, false});
  CHECK_THROWS_WITH(borrow(memory, {3}), mentions("needs 3 values, but there are 4"));
  CHECK_THROWS_WITH(borrowed.transpose().span<float>(), mentions("contiguous"));
  CHECK_THROWS_WITH(borrowed.item<float>(), mentions("[2, 2]"));
}

TEST_CASE("Eigen sees a tensor's own memory") {
  const Tensor x = counting({3, 4});
  CHECK(as_eigen<double>(x).data() == x.array().data<double>());
  CHECK(as_eigen<double>(x)(1, 2) == 6);
  CHECK(as_eigen<double>(x.transpose())(2, 1) == 6);
  CHECK(as_eigen<double>(x.slice(1, 1, 4, 2)).sum() == 1 + 3 + 5 + 7 + 9 + 11);

  as_eigen<double>(x.select(1, 3)).setConstant(-1);
  CHECK(numbers(x) == Numbers{0, 1, 2, -1, 4, 5, 6, -1, 8, 9, 10, -1});

  CHECK_THROWS_WITH(as_eigen<float>(x), mentions("f64, not f32"));
  CHECK_THROWS_WITH(as_eigen<float>(zeros({1, 2, 3})), mentions("[1, 2, 3]"));
}

TEST_CASE("a tensor sees an Eigen matrix's own memory") {
  Eigen::MatrixXf matrix{{1, 2, 3}, {4, 5, 6}};
  Eigen::Matrix<float, 2, 3, Eigen::RowMajor> row_major = matrix;
  CHECK(from_eigen(matrix).array().data<float>() == matrix.data());
  CHECK(numbers(from_eigen(matrix)) == Numbers{1, 2, 3, 4, 5, 6});
  CHECK(numbers(from_eigen(row_major)) == Numbers{1, 2, 3, 4, 5, 6});
  CHECK(numbers(from_eigen(matrix.rightCols(2))) == Numbers{2, 3, 5, 6});
  CHECK(numbers(from_eigen(matrix.transpose())) == Numbers{1, 4, 2, 5, 3, 6});
  CHECK(from_eigen(matrix.row(1)).shape() == Shape{3});

  from_eigen(matrix.row(1)) *= 2;
  CHECK(matrix(1, 2) == 12);
  CHECK(matrix(0, 2) == 3);
}

TEST_CASE("an optimizer trains an Eigen matrix in place") {
  Eigen::MatrixXd matrix{{1, 2}, {3, 4}};
  const Tensor weight = from_eigen(matrix).requires_grad_();
  optim::Sgd optimizer({weight}, {.lr = 0.25});
  square(weight).sum().backward();
  optimizer.step();
  CHECK(as_eigen<double>(weight.grad())(0, 1) == 4);
  CHECK(matrix(0, 1) == 1);
  CHECK(matrix(1, 0) == 1.5);
}
