#include "gradus/array/dims.hpp"

namespace gradus {

Dims Dims::filled(Index size, Index value) {
  Dims dims;
  for (Index i = 0; i < size; ++i) {
    dims.push_back(value);
  }
  return dims;
}

Dims Dims::counting(Index size) {
  Dims dims;
  for (Index i = 0; i < size; ++i) {
    dims.push_back(i);
  }
  return dims;
}

Dims Dims::with(Index position, Index value) const {
  Dims dims = *this;
  dims[position] = value;
  return dims;
}

Dims Dims::with_inserted(Index position, Index value) const {
  Dims dims(begin(), begin() + position);
  dims.push_back(value);
  for (Index i = position; i < size_; ++i) {
    dims.push_back(values_[i]);
  }
  return dims;
}

Dims Dims::without(Index position) const {
  Dims dims(begin(), begin() + position);
  for (Index i = position + 1; i < size_; ++i) {
    dims.push_back(values_[i]);
  }
  return dims;
}

std::string to_text(const Dims& dims) {
  std::vector<std::string> parts;
  for (const Index value : dims) {
    parts.push_back(to_text(value));
  }
  return "[" + join_text(parts) + "]";
}

Index resolve_axis(std::string_view op, Index axis, const Shape& shape) {
  throw_unless(axis >= -shape.size() && axis < shape.size(), op, ": there is no axis ", axis,
               " in the shape ", shape);
  return axis < 0 ? axis + shape.size() : axis;
}

Shape broadcast_shapes(std::string_view op, const Shape& a, const Shape& b) {
  Shape shape = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  Index axis = shape.size() - shorter.size();
  for (const Index size : shorter) {
    throw_unless(size == shape[axis] || size == 1 || shape[axis] == 1, op, ": the shapes ", a,
                 " and ", b, " do not broadcast; from the right, sizes must be equal or 1");
    shape[axis] = size == 1 ? shape[axis] : size;
    ++axis;
  }
  return shape;
}

}  // namespace gradus
