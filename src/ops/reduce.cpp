#include "array/reduce.hpp"

#include <algorithm>
#include <utility>

#include "autograd/observer.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/math.hpp"
#include "ops/pointwise.hpp"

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

// A sum, a maximum or a minimum.
struct Reduce {
  Array forward(const Array& x) const { return fold_to_shape(fold, x, kept).reshape(result); }

  Tensor derivative(Backward& pass) const {
    const Tensor dy = pass.dy().reshape(kept);
    if (fold == Fold::sum) {
      return dy.expand(pass.input_shape(0));
    }
    const Array y = pass.output().array().reshape(kept);
    const Array winners =
        map_elements(name, Arithmetic::equal, y.dtype(), {&pass.input(0).array(), &y});
    return Tensor(winners) * (dy / Tensor(fold_to_shape(Fold::sum, winners, kept)));
  }

  const char* name;
  Fold fold;
  Shape kept, result;
  Keep keeps = fold == Fold::sum ? Keep::nothing : Keep::all;
};

Tensor reduce(const char* name, Fold fold, const Tensor& x, const Reduced& reduced) {
  return apply_op(Reduce{name, fold, reduced.kept, reduced.result}, {x});
}

struct FindExtreme {
  Array forward(const Array& x) const {
    Dims order = reduced.other_axes;
    for (const Index axis : reduced.folded_axes) {
      order.push_back(axis);
    }
    const Array rows = x.permute(order).reshape({reduced.kept.product(), reduced.count});
    return find_extreme(fold, rows).reshape(reduced.result);
  }

  const char* name;
  Fold fold;
  Reduced reduced;
};

struct LogSumExp {
  static constexpr const char* name = "logsumexp";

  Tensor forward(const Tensor& x) const {
    const Tensor largest = apply_op(Reduce{"max", Fold::max, reduced.kept, reduced.kept}, {x});
    const Tensor shift = where(is_finite(largest), largest, 0);  // so that exp cannot overflow
    return (log(exp(x - shift).sum(reduced.folded_axes, true)) + shift).reshape(reduced.result);
  }

  Tensor derivative(Backward& pass) const {
    const Tensor y = pass.output().reshape(reduced.kept);
    return pass.dy().reshape(reduced.kept) * exp(pass.input(0) - y);
  }

  Reduced reduced;
};

// Σ (d - mean of d)², for deviations d whose mean is 0 as it stands. So the mean plays no part in
// the value or the gradient, but it does in the second derivative.
struct SumOfSquares {
  static constexpr const char* name = "var";
  static constexpr Keep keeps = Keep::inputs;

  Tensor forward(const Tensor& d) const {
    return square(d).sum(reduced.folded_axes).reshape(reduced.result);
  }

  Tensor derivative(Backward& pass) const {
    const Tensor& d = pass.input(0);
    return ops::product_of(pass.dy().reshape(reduced.kept), d - d.mean(reduced.folded_axes, true),
                           2);
  }

  Tensor fused_derivative(Backward& pass) const {
    return ops::product_of(pass.dy().reshape(reduced.kept), pass.input(0), 2);
  }

  Reduced reduced;
};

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
  const Reduced reduced(op, x.shape(), axes, keepdim);
  // A variance is the same about any origin, so the mean may count as a constant here.
  const Tensor mean = x.detach().mean(axes, true);
  Tensor deviations = x - mean;
  Tensor squares = apply_op(SumOfSquares{reduced}, {deviations});
  if (is_captured(x) || rounding_of_mean_matters(mean, squares, reduced.count)) {
    deviations = deviations - deviations.detach().mean(axes, true);
    squares = apply_op(SumOfSquares{reduced}, {deviations});
  }
  return squares / std::max<Index>(reduced.count - correction, 0);
}

}  // namespace

Tensor Tensor::sum(const Axes& axes, bool keepdim) const {
  return reduce("sum", Fold::sum, *this, {"sum", shape(), axes, keepdim});
}

Tensor Tensor::mean(const Axes& axes, bool keepdim) const {
  const Index count = Reduced("mean", shape(), axes, keepdim).count;
  return sum(axes, keepdim) / count;
}

Tensor Tensor::var(const Axes& axes, bool keepdim, Index correction) const {
  return variance_of("var", *this, axes, keepdim, correction);
}

Tensor Tensor::std(const Axes& axes, bool keepdim, Index correction) const {
  const auto chain_rule = [](auto& dy, auto& y) { return where(y == 0, 0, dy / (2 * y)); };
  return ops::unary(variance_of("std", *this, axes, keepdim, correction),
                    {.name = "std", .function = Function::sqrt, .from_output = chain_rule});
}

Tensor Tensor::logsumexp(const Axes& axes, bool keepdim) const {
  return apply_op(LogSumExp{{"logsumexp", shape(), axes, keepdim}}, {to(floating(dtype()))});
}

Tensor Tensor::max(const Axes& axes, bool keepdim) const {
  return reduce("max", Fold::max, *this, reduced_from_some("max", shape(), axes, keepdim));
}

Tensor Tensor::min(const Axes& axes, bool keepdim) const {
  return reduce("min", Fold::min, *this, reduced_from_some("min", shape(), axes, keepdim));
}

Tensor Tensor::argmax(const Axes& axes, bool keepdim) const {
  const Reduced reduced = reduced_from_some("argmax", shape(), axes, keepdim);
  return apply_op(FindExtreme{"argmax", Fold::max, reduced}, {*this});
}

Tensor Tensor::argmin(const Axes& axes, bool keepdim) const {
  const Reduced reduced = reduced_from_some("argmin", shape(), axes, keepdim);
  return apply_op(FindExtreme{"argmin", Fold::min, reduced}, {*this});
}

Tensor Tensor::any(const Axes& axes, bool keepdim) const {
  return reduce("any", Fold::max, to(DType::boolean), {"any", shape(), axes, keepdim});
}

Tensor Tensor::all(const Axes& axes, bool keepdim) const {
  const Reduced reduced("all", shape(), axes, keepdim);
  if (reduced.count == 0) {
    return Array::full(reduced.result, 1, DType::boolean);
  }
  return reduce("all", Fold::min, to(DType::boolean), reduced);
}

}  // namespace gradus
