#include "gradus/ops/join.hpp"

#include "gradus/autograd/apply.hpp"

namespace gradus {
namespace {

struct Cat {
  static constexpr const char* name = "cat";
  static constexpr Keep keeps = Keep::nothing;

  Array forward(std::span<const Tensor> parts) const {
    const Array& first = parts[0].array();
    Array y = Array::empty(first.shape().with(axis, starts.back()), dtype, first.memory_order());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      y.slice(axis, starts[i], starts[i + 1] - starts[i]).copy_from(parts[i].array());
    }
    return y;
  }

  void derivative(Backward& pass) const {
    for (std::size_t i = 0; i < pass.input_count(); ++i) {
      pass.add(i, pass.dy().slice(axis, starts[i], starts[i + 1]));
    }
  }

  Index axis;
  DType dtype;
  pool::Vector<Index> starts;  // of each part, and then the end
};

struct Split {
  static constexpr Keep keeps = Keep::nothing;

  std::vector<Array> forward(const Array& x) const {
    std::vector<Array> parts;
    const Index length = x.shape()[axis];
    parts.reserve(length / size + 1);
    for (Index start = 0; start < length; start += size) {
      const Array part = x.slice(axis, start, std::min(size, length - start));
      parts.push_back(drops_axis ? part.reshape(x.shape().without(axis)) : part);
    }
    return parts;
  }

  void derivative(Backward& pass) const {
    for (std::size_t i = 0; i < pass.output_count(); ++i) {
      if (pass.is_used(i)) {
        const Tensor dy = drops_axis ? pass.dy(i).unsqueeze(axis) : pass.dy(i);
        pass.add(0, {axis, static_cast<Index>(i) * size, dy.size(axis)}, dy);
      }
    }
  }

  const char* name;
  Index axis, size;
  bool drops_axis;
};

struct Pad {
  static constexpr const char* name = "pad";
  static constexpr Keep keeps = Keep::nothing;

  Array forward(const Array& x) const {
    Array y = Array::empty(shape, x.dtype(), x.memory_order());
    y.fill(value);
    Array middle = y;
    for (Index axis = 0; axis < x.dim(); ++axis) {
      middle = middle.slice(axis, corner[axis], x.shape()[axis]);
    }
    middle.copy_from(x);
    return y;
  }

  Tensor derivative(Backward& pass) const {
    Tensor middle = pass.dy();
    for (Index axis = 0; axis < shape.size(); ++axis) {
      const Index size = pass.input_shape(0)[axis];
      middle = size == shape[axis] ? middle : middle.slice(axis, corner[axis], corner[axis] + size);
    }
    return middle;
  }

  Shape shape;
  Dims corner;  // where x begins
  double value;
};

}  // namespace

Tensor cat(const std::vector<Tensor>& tensors, Index axis) {
  throw_unless(!tensors.empty(), "cat: there are no tensors");
  const Tensor& first = tensors.front();
  axis = resolve_axis("cat", axis, first.shape());
  pool::Vector<Index> starts{0};
  DType dtype = first.dtype();
  for (const Tensor& part : tensors) {
    throw_unless(
        part.dim() == first.dim() && part.shape().without(axis) == first.shape().without(axis),
        "cat: the shapes ", first.shape(), " and ", part.shape(), " may differ only along axis ",
        axis);
    starts.push_back(starts.back() + part.shape()[axis]);
    dtype = std::max(dtype, part.dtype());
  }
  return apply_op(Cat{axis, dtype, std::move(starts)}, tensors);
}

Tensor stack(const std::vector<Tensor>& tensors, Index axis) {
  throw_unless(!tensors.empty(), "stack: there are no tensors");
  const Shape& shape = tensors[0].shape();
  throw_unless(axis >= -shape.size() - 1 && axis <= shape.size(), "stack: there is no place ", axis,
               " for a new axis in the shape ", shape);
  std::vector<Tensor> layers;
  layers.reserve(tensors.size());
  for (const Tensor& part : tensors) {
    throw_unless(part.shape() == shape, "stack: the shapes must be the same, but there are ", shape,
                 " and ", part.shape());
    layers.push_back(part.unsqueeze(axis));
  }
  return cat(layers, axis);
}

std::vector<Tensor> split(const Tensor& x, Index size, Index axis) {
  throw_unless(size > 0, "split: the size must be positive, but it is ", size);
  return apply_op(Split{"split", resolve_axis("split", axis, x.shape()), size, false}, {x});
}

std::vector<Tensor> unbind(const Tensor& x, Index axis) {
  return apply_op(Split{"unbind", resolve_axis("unbind", axis, x.shape()), 1, true}, {x});
}

Tensor pad(const Tensor& x, const std::vector<Index>& widths, double value) {
  const Index axes = std::ssize(widths) / 2;
  throw_unless(widths.size() % 2 == 0 && axes <= x.dim(), "pad: the shape ", x.shape(),
               " takes up to ", x.dim(), " pairs of widths, but there are ", widths.size(),
               " widths");
  Tensor inside = x;
  Shape shape = x.shape();
  Dims corner = Dims::filled(x.dim(), 0);
  for (Index i = 0; i < axes; ++i) {
    const Index axis = x.dim() - 1 - i;
    const Index before = widths[2 * i];
    const Index after = widths[2 * i + 1];
    const Index start = std::max<Index>(-before, 0);
    const Index stop = shape[axis] + std::min<Index>(after, 0);
    throw_unless(start <= stop, "pad: the widths ", before, " and ", after, " cut more than axis ",
                 axis, " of the shape ", x.shape(), " holds");
    inside = stop - start < shape[axis] ? inside.slice(axis, start, stop) : inside;
    corner[axis] = std::max<Index>(before, 0);
    shape[axis] += before + after;
  }
  return apply_op(Pad{shape, corner, value}, {inside});
}

}  // namespace gradus
