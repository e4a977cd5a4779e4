// Ops that rearrange a tensor. Each one's derivative is the reverse rearrangement.
#include <algorithm>

#include "ops/layout.hpp"

namespace gradus {
namespace {

struct Permute {
  static constexpr const char* name = "permute";
  static constexpr Keep keeps = Keep::nothing;
  static constexpr bool is_view = true;

  Array forward(const Array& x) const { return x.permute(order); }
  Tensor derivative(Backward& pass) const { return apply_op(Permute{inverse, order}, {pass.dy()}); }

  Dims order, inverse;
};

struct Expand {
  static constexpr const char* name = "expand";
  static constexpr Keep keeps = Keep::nothing;

  Array forward(const Array& x) const { return x.broadcast_to(shape); }
  static Tensor derivative(Backward& pass) { return pass.dy(); }  // which the pass then sums

  Shape shape;
};

struct Slice {
  static constexpr const char* name = "slice";
  static constexpr Keep keeps = Keep::nothing;
  static constexpr bool is_view = true;

  Array forward(const Array& x) const {
    return x.slice(part.axis, part.start, part.count, part.step);
  }
  void derivative(Backward& pass) const { pass.add(0, part, pass.dy()); }

  SliceOf part;
};

struct Copy {
  static constexpr Keep keeps = Keep::nothing;

  Array forward(const Array& x) const {
    Array y = Array::empty(x.shape(), dtype, order);
    y.copy_from(x);
    return y;
  }

  static Tensor derivative(Backward& pass) { return pass.dy(); }

  const char* name;
  DType dtype;
  Dims order;
};

Shape infer_missing_size(const Shape& wanted, const Shape& given) {
  Shape shape = wanted;
  const Index missing = std::find(shape.begin(), shape.end(), -1) - shape.begin();
  double known = 1;  // cannot overflow
  for (Index axis = 0; axis < shape.size(); ++axis) {
    throw_unless(shape[axis] >= 0 || axis == missing,
                 "reshape: sizes cannot be negative, except for one -1, but the shape is ", wanted);
    known *= axis == missing ? 1 : static_cast<double>(shape[axis]);
  }
  const auto elements = static_cast<double>(given.product());
  if (missing < shape.size()) {
    throw_unless(known > 0, "reshape: the -1 in ", wanted, " could be any size");
    shape[missing] = static_cast<Index>(elements / known);
    known *= static_cast<double>(shape[missing]);
  }
  throw_unless(known == elements, "reshape: the ", given.product(), " elements of the shape ",
               given, " do not fill ", wanted);
  return shape;
}

// A position as Python reads a slice's bound.
Index clip_bound(Index position, Index size) {
  return std::clamp<Index>(position < 0 ? position + size : position, 0, size);
}

}  // namespace

Tensor Tensor::reshape(const Shape& new_shape) const {
  return apply_op(ops::Reshape{infer_missing_size(new_shape, shape())}, {*this});
}

Tensor Tensor::flatten(Index first, Index last) const {
  if (dim() == 0) {
    return reshape({1});
  }
  first = resolve_axis("flatten", first, shape());
  last = resolve_axis("flatten", last, shape());
  throw_unless(first <= last, "flatten: the first axis, ", first, ", comes after the last, ", last);
  Shape flat = shape();
  for (Index axis = first; axis < last; ++axis) {
    flat = flat.with(first + 1, flat[first] * flat[first + 1]).without(first);
  }
  return first == last ? *this : reshape(flat);
}

Tensor Tensor::squeeze(Index axis) const {
  axis = resolve_axis("squeeze", axis, shape());
  return shape()[axis] == 1 ? apply_op(ops::Reshape{shape().without(axis), true}, {*this}) : *this;
}

Tensor Tensor::squeeze() const {
  Shape rest;
  for (const Index size : shape()) {
    if (size != 1) {
      rest.push_back(size);
    }
  }
  return reshape(rest);
}

Tensor Tensor::unsqueeze(Index axis) const {
  throw_unless(axis >= -dim() - 1 && axis <= dim(), "unsqueeze: there is no place ", axis,
               " in the shape ", shape());
  const Index place = axis < 0 ? axis + dim() + 1 : axis;
  return apply_op(ops::Reshape{shape().with_inserted(place, 1), true}, {*this});
}

Tensor Tensor::permute(const Dims& order) const {
  Dims forward = order;
  Dims inverse = Dims::filled(dim(), -1);
  for (Index i = 0; i < order.size(); ++i) {
    forward[i] = resolve_axis("permute", order[i], shape());
    inverse[forward[i]] = i;
  }
  throw_unless(order.size() == dim() && std::count(inverse.begin(), inverse.end(), -1) == 0,
               "permute: the order ", order, " must name each axis of the shape ", shape(),
               " once");
  return apply_op(Permute{forward, inverse}, {*this});
}

Tensor Tensor::transpose(Index a, Index b) const {
  a = resolve_axis("transpose", a, shape());
  b = resolve_axis("transpose", b, shape());
  const Dims order = Dims::counting(dim()).with(a, b).with(b, a);
  return apply_op(Permute{order, order}, {*this});
}

Tensor Tensor::expand(const Shape& wanted) const {
  Shape larger = wanted;
  for (Index back = 1; back <= std::min(dim(), larger.size()); ++back) {
    Index& size = larger[larger.size() - back];
    size = size == -1 ? shape()[dim() - back] : size;
  }
  const bool sound =
      std::all_of(larger.begin(), larger.end(), [](Index size) { return size >= 0; });
  throw_unless(sound && broadcast_shapes("expand", shape(), larger) == larger, "expand: the shape ",
               shape(), " does not stretch to ", wanted);
  return apply_op(Expand{larger}, {*this});
}

Tensor Tensor::slice(Index axis, Index start, Index stop, Index step) const {
  axis = resolve_axis("slice", axis, shape());
  throw_unless(step > 0, "slice: the step must be positive, but it is ", step);
  step = std::min(step, shape()[axis] + 1);
  start = clip_bound(start, shape()[axis]);
  const Index count = pieces_in(std::max<Index>(clip_bound(stop, shape()[axis]) - start, 0), step);
  return apply_op(Slice{{axis, start, count, step}}, {*this});
}

Tensor Tensor::select(Index axis, Index position) const {
  axis = resolve_axis("select", axis, shape());
  const Index length = shape()[axis];
  throw_unless(position >= -length && position < length, "select: there is no position ", position,
               " along axis ", axis, " of the shape ", shape());
  position += position < 0 ? length : 0;
  return slice(axis, position, position + 1).squeeze(axis);
}

Tensor ops::in_order(const Tensor& x, const Dims& order) {
  return x.array().has_order(order) ? x : apply_op(Copy{"contiguous", x.dtype(), order}, {x});
}

Tensor Tensor::contiguous() const {
  return ops::in_order(*this, Dims::counting(dim()));
}

Tensor Tensor::to(DType new_dtype) const {
  return new_dtype == dtype() ? *this
                              : apply_op(Copy{"to", new_dtype, array().memory_order()}, {*this});
}

Tensor Tensor::clone() const {
  return apply_op(Copy{"clone", dtype(), array().memory_order()}, {*this});
}

}  // namespace gradus
