#include "gradus/ops/join.hpp"

#include "gradus/autograd/record.hpp"

namespace gradus {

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
  const auto place = [axis, starts](const Array& whole, std::size_t i) {
    return whole.slice(axis, starts[i], starts[i + 1] - starts[i]);
  };
  const Array y =
      Array::empty(first.shape().with(axis, starts.back()), dtype, first.array().memory_order());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    place(y, i).copy_from(tensors[i].array());
  }
  return record_op("cat", y, tensors,
                   [place, count = tensors.size()](const Tensor& dy, InputGradients& inputs) {
                     for (std::size_t i = 0; i < count; ++i) {
                       inputs.add(i, place(dy.array(), i));
                     }
                   });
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
  axis = resolve_axis("split", axis, x.shape());
  std::vector<Tensor> parts;
  for (Index start = 0; start < x.size(axis); start += size) {
    parts.push_back(x.slice(axis, start, start + size));
  }
  return parts;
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
  const auto middle = [corner, sizes = inside.shape()](const Tensor& whole) {
    Array part = whole.array();
    for (Index axis = 0; axis < sizes.size(); ++axis) {
      part = part.slice(axis, corner[axis], sizes[axis]);
    }
    return part;
  };
  const Array y = Array::empty(shape, x.dtype(), x.array().memory_order());
  y.fill(value);
  middle(y).copy_from(inside.array());
  return record_op("pad", y, {inside}, middle);
}

}  // namespace gradus
