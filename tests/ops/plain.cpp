#include "ops/plain.hpp"

#include <algorithm>
#include <cmath>

#include "gradus/ops/create.hpp"
#include "ops/cases.hpp"

namespace gradus::testing::plain {
namespace {

// Row-major values with their gradients.
struct Variable {
  Variable(const Tensor& input)
      : shape(input.shape()), value(input.to_vector<double>()), gradient(value.size()) {}
  explicit Variable(const Shape& result)
      : shape(result),
        value(result.product()),
        gradient(upstream_gradient(zeros(result)).to_vector<double>()) {}

  Shape shape;
  std::vector<double> value, gradient;
};

TensorMap results(const Variable& y, std::initializer_list<const Variable*> inputs) {
  TensorMap all{{"y", tensor(y.value, y.shape)}};
  for (const Variable* input : inputs) {
    all.emplace(concat_text("dx", all.size() - 1), tensor(input->gradient, input->shape));
  }
  return all;
}

// y[out] += factor x[in], and its derivative.
void add_term(Variable& y, Index out, Variable& x, Index in, double factor = 1) {
  y.value[out] += factor * x.value[in];
  x.gradient[in] += factor * y.gradient[out];
}

// y[out] += a[i] b[j], and its derivatives.
void add_product(Variable& y, Index out, Variable& a, Index i, Variable& b, Index j) {
  add_term(y, out, a, i, b.value[j]);
  b.gradient[j] += a.value[i] * y.gradient[out];
}

Dims position_of(Index offset, const Shape& shape) {
  Dims position = shape;
  for (Index axis = shape.size() - 1; axis >= 0; --axis) {
    position[axis] = offset % shape[axis];
    offset /= shape[axis];
  }
  return position;
}

Shape stretched(const Shape& a, const Shape& b) {
  Shape shape = a.size() > b.size() ? a : b;
  for (Index back = 1; back <= std::min(a.size(), b.size()); ++back) {
    shape[shape.size() - back] = a[a.size() - back] == 1 ? b[b.size() - back] : a[a.size() - back];
  }
  return shape;
}

// The offsets in `shape` behind each element of `kept`, which is `shape` with some sizes at 1.
std::vector<std::vector<Index>> groups_of(const Shape& shape, const Shape& kept) {
  std::vector<std::vector<Index>> groups(kept.product());
  for (Index i = 0; i < shape.product(); ++i) {
    groups[offset_of(position_of(i, shape), kept)].push_back(i);
  }
  return groups;
}

Index windows_along(Index input, Index kernel, Index stride, Index padding, Index dilation = 1) {
  return (input + 2 * padding - dilation * (kernel - 1) - 1) / stride + 1;
}

// The positions [first, end) of a window along one axis. Some may be padding.
struct Span {
  Index first, end;
};

TensorMap pool(Pool kind, Variable x, const std::vector<Span>& rows,
               const std::vector<Span>& columns) {
  Variable y(Shape{x.shape[0], x.shape[1], std::ssize(rows), std::ssize(columns)});
  for (Index out = 0; out < y.shape.product(); ++out) {
    const Dims at = position_of(out, y.shape);
    const Span down = rows[at[2]];
    const Span across = columns[at[3]];
    std::vector<Index> window;
    for (Index i = std::max<Index>(down.first, 0); i < std::min(down.end, x.shape[2]); ++i) {
      for (Index j = std::max<Index>(across.first, 0); j < std::min(across.end, x.shape[3]); ++j) {
        window.push_back(offset_of({at[0], at[1], i, j}, x.shape));
      }
    }
    if (kind == Pool::max) {
      const auto lower = [&](Index a, Index b) { return x.value[a] < x.value[b]; };
      add_term(y, out, x, *std::max_element(window.begin(), window.end(), lower));
    } else {
      for (const Index in : window) {
        add_term(y, out, x, in, 1.0 / ((down.end - down.first) * (across.end - across.first)));
      }
    }
  }
  return results(y, {&x});
}

// Each group behind `kept` gets mean 0 and variance 1. The weight and the bias run along `axis`.
TensorMap normalize(Variable x, Variable weight, Variable bias, const Shape& kept, Index axis) {
  constexpr double eps = 1e-5;
  Variable y(x.shape);
  for (const std::vector<Index>& group : groups_of(x.shape, kept)) {
    const auto mean_of = [&](const auto& term) {
      long double sum = 0;
      for (const Index i : group) {
        sum += term(i);
      }
      return static_cast<double>(sum / group.size());
    };
    const double mean = mean_of([&](Index i) { return x.value[i]; });
    const double deviation =
        std::sqrt(mean_of([&](Index i) { return std::pow(x.value[i] - mean, 2); }) + eps);
    const auto channel = [&](Index i) { return position_of(i, x.shape)[axis]; };
    const auto z = [&](Index i) { return (x.value[i] - mean) / deviation; };
    const auto dz = [&](Index i) { return y.gradient[i] * weight.value[channel(i)]; };
    const double through_mean = mean_of(dz);
    const double through_variance = mean_of([&](Index i) { return dz(i) * z(i); });
    for (const Index i : group) {
      y.value[i] = z(i) * weight.value[channel(i)];
      add_term(y, i, bias, channel(i));
      weight.gradient[channel(i)] += y.gradient[i] * z(i);
      x.gradient[i] = (dz(i) - through_mean - z(i) * through_variance) / deviation;
    }
  }
  return results(y, {&x, &weight, &bias});
}

}  // namespace

Index offset_of(const Dims& position, const Shape& shape) {
  Index offset = 0;
  for (Index axis = 0; axis < shape.size(); ++axis) {
    const Index along = position[position.size() - shape.size() + axis];
    offset = offset * shape[axis] + (shape[axis] == 1 ? 0 : along);
  }
  return offset;
}

TensorMap binary(const Tensor& a, const Tensor& b, Partials (*function)(double, double)) {
  Variable first = a;
  Variable second = b;
  Variable y(stretched(a.shape(), b.shape()));
  for (Index out = 0; out < y.shape.product(); ++out) {
    const Index i = offset_of(position_of(out, y.shape), first.shape);
    const Index j = offset_of(position_of(out, y.shape), second.shape);
    const Partials partials = function(first.value[i], second.value[j]);
    y.value[out] = partials.value;
    first.gradient[i] += partials.by_first * y.gradient[out];
    second.gradient[j] += partials.by_second * y.gradient[out];
  }
  return results(y, {&first, &second});
}

TensorMap reduce(const Tensor& x, const Dims& axes, Fold fold) {
  Variable input = x;
  Shape kept = x.shape();
  for (const Index axis : axes) {
    kept[axis] = 1;
  }
  Variable y(kept);
  Index out = 0;
  for (const std::vector<Index>& group : groups_of(x.shape(), kept)) {
    std::vector<double> values(group.size());
    std::vector<double> slopes(group.size());
    std::transform(group.begin(), group.end(), values.begin(),
                   [&](Index i) { return input.value[i]; });
    y.value[out] = fold(values, slopes);
    for (std::size_t i = 0; i < group.size(); ++i) {
      input.gradient[group[i]] = slopes[i] * y.gradient[out];
    }
    ++out;
  }
  return results(y, {&input});
}

TensorMap matmul(const Tensor& a, const Tensor& b) {
  Variable left = a;
  Variable right = b;
  const Index depth = a.size(-1);
  const Index columns = b.size(-1);
  Variable y(stretched(left.shape.with(a.dim() - 1, 1), right.shape.with(b.dim() - 2, 1)));
  for (Index out = 0; out < y.shape.product(); ++out) {
    const Dims at = position_of(out, y.shape);
    const Index row = offset_of(at.with(at.size() - 1, 0), left.shape);
    const Index column = offset_of(at.with(at.size() - 2, 0), right.shape);
    for (Index k = 0; k < depth; ++k) {
      add_product(y, out, left, row + k, right, column + k * columns);
    }
  }
  return results(y, {&left, &right});
}

TensorMap linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  Variable input = x;
  Variable w = weight;
  Variable b = bias;
  const Index outputs = weight.size(0);
  const Index depth = weight.size(1);
  Variable y(x.shape().with(x.dim() - 1, outputs));
  for (Index out = 0; out < y.shape.product(); ++out) {
    add_term(y, out, b, out % outputs);
    for (Index k = 0; k < depth; ++k) {
      add_product(y, out, input, out / outputs * depth + k, w, out % outputs * depth + k);
    }
  }
  return results(y, {&input, &w, &b});
}

TensorMap conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias,
                 const ConvOptions& options) {
  const auto& [stride, padding, dilation, groups] = options;
  Variable input = x;
  Variable w = weight;
  Variable b = bias;
  const Index height = x.size(2);
  const Index width = x.size(3);
  const Index taps = w.shape[2] * w.shape[3];
  Variable y(
      Shape{x.size(0), w.shape[0],
            windows_along(height, w.shape[2], stride.height, padding.height, dilation.height),
            windows_along(width, w.shape[3], stride.width, padding.width, dilation.width)});
  for (Index out = 0; out < y.shape.product(); ++out) {
    const Dims at = position_of(out, y.shape);
    const Index first_channel = at[1] / (w.shape[0] / groups) * w.shape[1];
    add_term(y, out, b, at[1]);
    for (Index tap = 0; tap < taps; ++tap) {
      const Index i = at[2] * stride.height - padding.height + tap / w.shape[3] * dilation.height;
      const Index j = at[3] * stride.width - padding.width + tap % w.shape[3] * dilation.width;
      if (i < 0 || i >= height || j < 0 || j >= width) {
        continue;
      }
      const Index pixel = ((at[0] * input.shape[1] + first_channel) * height + i) * width + j;
      for (Index c = 0; c < w.shape[1]; ++c) {
        add_product(y, out, input, pixel + c * height * width, w,
                    (at[1] * w.shape[1] + c) * taps + tap);
      }
    }
  }
  return results(y, {&input, &w, &b});
}

TensorMap pool2d(Pool kind, const Tensor& x, const PoolOptions& options) {
  const auto spans = [](Index input, Index kernel, Index stride, Index padding) {
    std::vector<Span> all;
    for (Index first = -padding; first + kernel <= input + padding; first += stride) {
      all.push_back({first, first + kernel});
    }
    return all;
  };
  const auto& [kernel, stride, padding] = options;
  return pool(kind, x, spans(x.size(2), kernel.height, stride.height, padding.height),
              spans(x.size(3), kernel.width, stride.width, padding.width));
}

TensorMap adaptive_pool2d(Pool kind, const Tensor& x, Sides size) {
  const auto spans = [](Index input, Index output) {
    std::vector<Span> all(output);
    for (Index i = 0; i < output; ++i) {
      all[i] = {i * input / output, ((i + 1) * input + output - 1) / output};
    }
    return all;
  };
  return pool(kind, x, spans(x.size(2), size.height), spans(x.size(3), size.width));
}

TensorMap batch_norm(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  return normalize(x, weight, bias, Dims::filled(x.dim(), 1).with(1, x.size(1)), 1);
}

TensorMap layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  return normalize(x, weight, bias, x.shape().with(x.dim() - 1, 1), x.dim() - 1);
}

TensorMap softmax(const Tensor& x, bool logarithm) {
  Variable input = x;
  Variable y(x.shape());
  for (const std::vector<Index>& row : groups_of(x.shape(), {x.size(0), 1})) {
    double total = 0;
    for (const Index i : row) {
      total += std::exp(input.value[i]);
    }
    double through_total = 0;
    for (const Index i : row) {
      const double p = std::exp(input.value[i]) / total;
      y.value[i] = logarithm ? std::log(p) : p;
      input.gradient[i] = y.gradient[i] * (logarithm ? 1 : p);
      through_total += input.gradient[i];
    }
    for (const Index i : row) {
      input.gradient[i] -= through_total * std::exp(input.value[i]) / total;
    }
  }
  return results(y, {&input});
}

TensorMap look_up(const Tensor& x, const Shape& shape,
                  const std::function<Dims(const Dims&)>& source) {
  Variable input = x;
  Variable y(shape);
  for (Index out = 0; out < shape.product(); ++out) {
    add_term(y, out, input, offset_of(source(position_of(out, shape)), input.shape));
  }
  return results(y, {&input});
}

}  // namespace gradus::testing::plain
