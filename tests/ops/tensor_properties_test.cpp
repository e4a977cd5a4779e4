// Element-wise ops, reductions and lookups against plain loops, on random shapes and strides.
#include <algorithm>
#include <numeric>

#include "ops/checks.hpp"
#include "ops/plain.hpp"

namespace gradus::testing {
namespace {

using Numbers = std::vector<double>;

// Short axes, some of them empty, and at times one that crosses a vector's or a task's edge.
Shape draw_shape(Index least_axes, Index least_size) {
  Shape shape;
  for (Index axes = draw_between(least_axes, 4); axes > 0; --axes) {
    shape.push_back(std::max(least_size, one_of({0, 1, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 7})));
  }
  if (!shape.empty() && draw_between(0, 1) == 0) {
    const Index axis = draw_between(0, shape.size() - 1);
    const bool has_room = shape.without(axis).product() <= 6;
    shape[axis] = has_room ? one_of({255, 1025, 4097, 8193, 20011}) : one_of({15, 16, 17, 33, 140});
  }
  return shape;
}

// A shape that broadcasts to `shape`.
Shape draw_narrower(const Shape& shape) {
  Shape narrower;
  for (Index axis = one_of({0, 0, 0, 1, 2}); axis < shape.size(); ++axis) {
    narrower.push_back(draw_between(0, 3) == 0 ? 1 : shape[axis]);
  }
  return narrower;
}

Dims draw_axes(const Shape& shape) {
  std::vector<Index> axes = randperm(shape.size()).to_vector<Index>();
  axes.resize(draw_between(1, shape.size()));
  return axes;
}

// Few distinct values, so that there are ties.
Tensor draw_steps(const Shape& shape) {
  return randint(-8, 9, shape) / 4;
}

// In extended precision, so that the reference's own rounding does not count.
double total_of(const Numbers& values) {
  return static_cast<double>(std::accumulate(values.begin(), values.end(), 0.0L));
}

double plain_sum(const Numbers& values, Numbers& slopes) {
  slopes.assign(values.size(), 1);
  return total_of(values);
}

double plain_mean(const Numbers& values, Numbers& slopes) {
  slopes.assign(values.size(), 1.0 / values.size());
  return total_of(values) / values.size();
}

double plain_variance(const Numbers& values, Numbers& slopes) {
  const double mean = total_of(values) / values.size();
  Numbers squares(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    squares[i] = (values[i] - mean) * (values[i] - mean);
    slopes[i] = 2 * (values[i] - mean) / values.size();
  }
  return total_of(squares) / values.size();
}

double plain_logsumexp(const Numbers& values, Numbers& slopes) {
  std::transform(values.begin(), values.end(), slopes.begin(),
                 [](double x) { return std::exp(x); });
  const double total = total_of(slopes);
  for (double& slope : slopes) {
    slope /= total;
  }
  return std::log(total);
}

template <class Order>
double plain_position(const Numbers& values, Numbers& /*slopes*/) {
  return std::max_element(values.begin(), values.end(), Order()) - values.begin();
}

template <class Order>
double plain_extreme(const Numbers& values, Numbers& slopes) {
  const double extreme = *std::max_element(values.begin(), values.end(), Order());
  const double ties = std::count(values.begin(), values.end(), extreme);
  std::transform(values.begin(), values.end(), slopes.begin(),
                 [&](double x) { return x == extreme ? 1 / ties : 0; });
  return extreme;
}

TEST_CASE("element-wise ops broadcast over any shapes and strides") {
  using plain::Partials;
  struct Binary {
    Tensor (*op)(const Operand&, const Operand&);
    Partials (*plain)(double, double);
  };
  const std::vector<Binary> ops{
      {operator+,
       [](double a, double b) {
         return Partials{a + b, 1, 1};
       }},
      {operator-,
       [](double a, double b) {
         return Partials{a - b, 1, -1};
       }},
      {operator*,
       [](double a, double b) {
         return Partials{a * b, b, a};
       }},
      {operator/,
       [](double a, double b) {
         return Partials{a / b, 1 / b, -a / (b * b)};
       }},
      {maximum,
       [](double a, double b) {
         return a > b ? Partials{a, 1, 0} : Partials{b, 0, 1};
       }},
      {[](const Operand& a, const Operand& b) { return where(a < b, sin(a.tensor()), b); },
       [](double a, double b) {
         return a < b ? Partials{std::sin(a), std::cos(a), 0} : Partials{b, 0, 1};
       }},
  };
  for (int seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    manual_seed(seed);
    const Binary& binary = ops[seed % ops.size()];
    const Shape shape = draw_shape(0, 0);
    const Tensor a = randn(draw_narrower(shape));
    const Tensor b = 0.5 + rand(draw_narrower(shape));
    const Index terms = shape.product() / std::max<Index>(std::min(a.numel(), b.numel()), 1);
    check_op([&](Inputs x) { return binary.op(x[0], x[1]); }, {a, b},
             plain::binary(a, b, binary.plain), {terms});
  }
}

TEST_CASE("reductions work over any axes, shapes and strides") {
  struct Reduce {
    std::function<Tensor(const Tensor&, const Axes&, bool)> op;
    plain::Fold plain;
    Index least_size;
  };
  const std::vector<Reduce> ops{
      {&Tensor::sum, plain_sum, 0},
      {&Tensor::mean, plain_mean, 0},
      {&Tensor::logsumexp, plain_logsumexp, 0},
      {[](const Tensor& x, const Axes& axes, bool keep) { return x.var(axes, keep, 0); },
       plain_variance, 0},
      {&Tensor::max, plain_extreme<std::less<>>, 1},
      {&Tensor::min, plain_extreme<std::greater<>>, 1},
  };
  for (int seed = 0; seed < 300; ++seed) {
    manual_seed(seed);
    const Reduce& reduce = ops[seed % ops.size()];
    const Shape shape = draw_shape(1, reduce.least_size);
    const Dims axes = draw_axes(shape);
    const Tensor input = seed % 5 == 0 ? draw_steps(shape) : randn(shape) + 1;
    CAPTURE(seed, axes);
    check_op([&](Inputs x) { return reduce.op(x[0], axes, true); }, {input},
             plain::reduce(input, axes, reduce.plain));
  }
}

TEST_CASE("argmax and argmin find the first extreme") {
  for (int seed = 0; seed < 60; ++seed) {
    manual_seed(seed);
    const Shape shape = draw_shape(1, 1);
    const Dims axes = draw_axes(shape);
    const Tensor input = seed % 2 == 0 ? draw_steps(shape) : randn(shape);
    CAPTURE(seed, axes);
    check_op([&](Inputs x) { return x[0].argmax(axes, true); }, {input},
             {{"y", plain::reduce(input, axes, plain_position<std::less<>>).at("y")}});
    check_op([&](Inputs x) { return x[0].argmin(axes, true); }, {input},
             {{"y", plain::reduce(input, axes, plain_position<std::greater<>>).at("y")}});
  }
}

TEST_CASE("an f32 sum of millions of values keeps its digits") {
  const Tensor tenths = full({1 << 20, 3}, 0.1);
  constexpr double column = double{0.1F} * (1 << 20);
  for (const Isa isa : available_isas()) {
    const UseIsa use(isa);
    CAPTURE(to_text(isa));
    CHECK_THAT(tenths.sum().item(), WithinRel(3 * column, 1e-5));
    CHECK_THAT(tenths.sum(0)[1].item(), WithinRel(column, 1e-5));
  }
}

TEST_CASE("softmax works on rows of any length") {
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    manual_seed(seed);
    const Tensor input =
        3 * randn({one_of({0, 1, 2, 17, 40}), one_of({1, 2, 3, 10, 16, 17, 140, 1000})});
    check_op([](Inputs x) { return softmax(x[0]); }, {input}, plain::softmax(input, false));
    check_op([](Inputs x) { return log_softmax(x[0]); }, {input}, plain::softmax(input, true));
  }
}

TEST_CASE("index_select and gather work along any axis, with repeated positions") {
  for (int seed = 0; seed < 80; ++seed) {
    manual_seed(seed);
    const Tensor input = randn(draw_shape(1, 1));
    const Index axis = draw_between(0, input.dim() - 1);
    const Shape shape = input.shape().with(axis, draw_between(0, 6));
    CAPTURE(seed, axis);

    const Tensor slices = randint(0, input.size(axis), {shape[axis]});
    const std::vector<Index> slice_at = slices.to_vector<Index>();
    check_op([&](Inputs x) { return index_select(x[0], axis, x[1]); }, {input, slices},
             plain::look_up(input, shape,
                            [&](const Dims& at) { return at.with(axis, slice_at[at[axis]]); }));

    const Tensor elements = randint(0, input.size(axis), shape);
    const std::vector<Index> element_at = elements.to_vector<Index>();
    check_op([&](Inputs x) { return gather(x[0], axis, x[1]); }, {input, elements},
             plain::look_up(input, shape, [&](const Dims& at) {
               return at.with(axis, element_at[plain::offset_of(at, shape)]);
             }));
  }
}

TEST_CASE("slices, flips and joins move each element to its place") {
  for (int seed = 0; seed < 80; ++seed) {
    manual_seed(seed);
    const Tensor input = randn(draw_shape(1, 0));
    const Index axis = draw_between(0, input.dim() - 1);
    const Index size = input.size(axis);
    const Index start = draw_between(0, size);
    const Index step = draw_between(1, 3);
    CAPTURE(seed, axis, start, step);
    const auto moved = [&](Index count, const std::function<Index(Index)>& source) {
      return plain::look_up(input, input.shape().with(axis, count),
                            [&](const Dims& at) { return at.with(axis, source(at[axis])); });
    };
    check_op([&](Inputs x) { return x[0].slice(axis, start, size, step); }, {input},
             moved((size - start + step - 1) / step, [&](Index i) { return start + i * step; }));
    check_op([&](Inputs x) { return flip(x[0], axis); }, {input},
             moved(size, [&](Index i) { return size - 1 - i; }));
    check_op(
        [&](Inputs x) {
          return cat({x[0], x[0].slice(axis, 0, start)}, axis);
        },
        {input}, moved(size + start, [&](Index i) { return i % size; }));
  }
}

TEST_CASE("permute and reshape keep the row-major order of the elements") {
  for (int seed = 0; seed < 60; ++seed) {
    manual_seed(seed);
    const Tensor input = randn(draw_shape(0, 0));
    const Dims order = randperm(input.dim()).to_vector<Index>();
    Shape shape;
    for (const Index axis : order) {
      shape.push_back(input.size(axis));
    }
    CAPTURE(seed, order);
    const TensorMap expected = plain::look_up(input, shape, [&](const Dims& at) {
      Dims source = at;
      for (Index i = 0; i < order.size(); ++i) {
        source[order[i]] = at[i];
      }
      return source;
    });
    check_op([&](Inputs x) { return x[0].permute(order).reshape(input.shape()).reshape(shape); },
             {input}, expected);
  }
}

}  // namespace
}  // namespace gradus::testing
