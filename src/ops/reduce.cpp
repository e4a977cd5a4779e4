#include "array/reduce.hpp"

#include <algorithm>
#include <utility>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/math.hpp"
#include "ops/evaluate.hpp"

namespace gradus {
namespace {

// The shapes that a reduction of `shape` over `axes` leads to.
struct Reduced {
  Reduced(std::string_view op, const Shape& shape, const Axes& axes, bool keepdim) : kept(shape) {
    Dims chosen = Dims::filled(shape.size(), axes.empty() ? 1 : 0);
    for (const Index axis : axes) {
      throw_unless(chosen[resolve_axis(op, axis, shape)]++ == 0, op, ": the axes ", axes,
                   " name one twice");
    }
    for (Index axis = 0; axis < shape.size(); ++axis) {
      if (chosen[axis] != 0) {
        count *= std::exchange(kept[axis], 1);
        folded_axes.push_back(axis);
      } else {
        other_axes.push_back(axis);
        result.push_back(shape[axis]);
      }
    }
    result = keepdim ? kept : result;
  }

  Shape kept;  // with the reduced axes at size 1, so that it broadcasts against the input
  Shape result;
  Dims folded_axes;
  Dims other_axes;
  Index count = 1;  // the values behind each result
};

Reduced reduced_from_some(std::string_view op, const Shape& shape, const Axes& axes, bool keepdim) {
  const Reduced reduced(op, shape, axes, keepdim);
  throw_unless(reduced.count > 0, op, ": there are no values to choose from in the shape ", shape);
  return reduced;
}

Tensor extreme(const char* op, Fold fold, const Tensor& x, const Axes& axes, bool keepdim) {
  const Reduced reduced = reduced_from_some(op, x.shape(), axes, keepdim);
  const Tensor y = fold_to_shape(fold, x.array(), reduced.kept);
  return record_op(op, y.reshape(reduced.result), {x}, [=](const Tensor& dy) {
    const Tensor winners = evaluate(op, Arithmetic::equal, x.dtype(), x, y);
    return winners * (dy.reshape(y.shape()) / winners.sum(axes, true));
  });
}

Tensor position_of_extreme(const char* op, Fold fold, const Tensor& x, const Axes& axes,
                           bool keepdim) {
  const Reduced reduced = reduced_from_some(op, x.shape(), axes, keepdim);
  Dims order = reduced.other_axes;
  for (const Index axis : reduced.folded_axes) {
    order.push_back(axis);
  }
  const Array rows = x.array().permute(order).reshape({reduced.kept.product(), reduced.count});
  return find_extreme(fold, rows).reshape(reduced.result);
}

// Whether any values lie so close together, for their size, that the error of their mean would
// pass for a part of their spread.
bool rounding_of_mean_matters(const Tensor& mean, const Tensor& squares, Index count) {
  constexpr double least_spread = 0.01;
  const Array means = mean.array().contiguous();
  const Array sums = squares.array().contiguous();
  bool matters = false;
  with_float_type(means.dtype(), [&]<class T>(T) {
    const auto least = static_cast<T>(least_spread * least_spread * static_cast<double>(count));
    const auto is_spread = [=](T centre, T sum) { return sum >= least * centre * centre; };
    matters =
        !std::equal(means.data<T>(), means.data<T>() + means.numel(), sums.data<T>(), is_spread);
  });
  return matters;
}

Tensor variance_of(const char* op, const Tensor& x, const Axes& axes, bool keepdim,
                   Index correction) {
  const Index count = Reduced(op, x.shape(), axes, keepdim).count;
  // The deviations add up to zero, so no gradient flows through the mean.
  const Tensor mean = x.detach().mean(axes, true);
  Tensor deviations = x - mean;
  Tensor squares = square(deviations).sum(axes, keepdim);
  if (rounding_of_mean_matters(mean, squares, count)) {
    deviations = deviations - deviations.detach().mean(axes, true);
    squares = square(deviations).sum(axes, keepdim);
  }
  return squares / std::max<Index>(count - correction, 0);
}

}  // namespace

Tensor Tensor::sum(const Axes& axes, bool keepdim) const {
  const Reduced reduced("sum", shape(), axes, keepdim);
  const Array y = fold_to_shape(Fold::sum, array(), reduced.kept).reshape(reduced.result);
  return record_op("sum", y, {*this}, [kept = reduced.kept, whole = shape()](const Tensor& dy) {
    return dy.array().reshape(kept).broadcast_to(whole);
  });
}

Tensor Tensor::mean(const Axes& axes, bool keepdim) const {
  const Index count = Reduced("mean", shape(), axes, keepdim).count;
  return sum(axes, keepdim) / count;
}

Tensor Tensor::var(const Axes& axes, bool keepdim, Index correction) const {
  return variance_of("var", *this, axes, keepdim, correction);
}

Tensor Tensor::std(const Axes& axes, bool keepdim, Index correction) const {
  const Tensor variance = variance_of("std", *this, axes, keepdim, correction);
  const Tensor y = sqrt(variance.detach());
  return record_op("std", y, {variance},
                   [y](const Tensor& dy) { return where(y == 0, 0, dy / (2 * y)); });
}

Tensor Tensor::logsumexp(const Axes& axes, bool keepdim) const {
  const Reduced reduced("logsumexp", shape(), axes, keepdim);
  const Tensor x = detach().to(floating(dtype()));
  const Tensor largest = fold_to_shape(Fold::max, x.array(), reduced.kept);
  const Tensor shift = where(is_finite(largest), largest, 0);  // so that exp cannot overflow
  const Tensor y = log(exp(x - shift).sum(axes, true)) + shift;
  return record_op("logsumexp", y.reshape(reduced.result), {*this},
                   [x, y](const Tensor& dy) { return dy.reshape(y.shape()) * exp(x - y); });
}

Tensor Tensor::max(const Axes& axes, bool keepdim) const {
  return extreme("max", Fold::max, *this, axes, keepdim);
}

Tensor Tensor::min(const Axes& axes, bool keepdim) const {
  return extreme("min", Fold::min, *this, axes, keepdim);
}

Tensor Tensor::argmax(const Axes& axes, bool keepdim) const {
  return position_of_extreme("argmax", Fold::max, *this, axes, keepdim);
}

Tensor Tensor::argmin(const Axes& axes, bool keepdim) const {
  return position_of_extreme("argmin", Fold::min, *this, axes, keepdim);
}

Tensor Tensor::any(const Axes& axes, bool keepdim) const {
  const Reduced reduced("any", shape(), axes, keepdim);
  return fold_to_shape(Fold::max, array().to(DType::boolean), reduced.kept).reshape(reduced.result);
}

Tensor Tensor::all(const Axes& axes, bool keepdim) const {
  const Reduced reduced("all", shape(), axes, keepdim);
  if (reduced.count == 0) {
    return Array::full(reduced.result, 1, DType::boolean);
  }
  return fold_to_shape(Fold::min, array().to(DType::boolean), reduced.kept).reshape(reduced.result);
}

}  // namespace gradus
