#include "gradus/array/array.hpp"

#include <algorithm>
#include <optional>

#include "array/walk.hpp"
#include "gradus/runtime/memory.hpp"

namespace gradus {
namespace {

constexpr double most_elements = 0x1p42;

Strides dense_strides(const Shape& shape, const Dims& order) {
  Strides strides = shape;
  Index step = 1;
  double elements = 1;  // cannot overflow
  for (Index i = order.size() - 1; i >= 0; --i) {
    const Index size = shape[order[i]];
    elements *= static_cast<double>(std::max<Index>(size, 1));
    throw_unless(size >= 0, "a size cannot be negative, but the shape is ", shape);
    throw_unless(elements <= most_elements, "the shape ", shape, " has too many elements");
    strides[order[i]] = step;
    step *= std::max<Index>(size, 1);
  }
  return strides;
}

// The strides that give the same elements another shape. There are none if an axis of the new
// shape would have to cross a gap in the old layout.
std::optional<Strides> reshaped_strides(const Array& array, const Shape& shape) {
  if (array.numel() <= 1) {
    return dense_strides(shape, Dims::counting(shape.size()));
  }
  const Runs runs = merge_axes(array, Dims::counting(array.dim()));
  Strides strides = shape;
  Index run = runs.sizes.size() - 1;
  Index used = 1;  // how much of the run the faster axes cover
  for (Index axis = shape.size() - 1; axis >= 0; --axis) {
    if (used == runs.sizes[run] && run > 0) {
      --run;
      used = 1;
    }
    strides[axis] = runs.strides[run] * used;
    used *= shape[axis];
    if (runs.sizes[run] % used != 0) {
      return std::nullopt;
    }
  }
  return strides;
}

}  // namespace

Storage::Storage(std::size_t bytes)
    : data(static_cast<std::byte*>(pool::allocate(bytes))),
      owned_bytes(std::max<std::size_t>(bytes, 1)) {}

Storage::~Storage() {
  if (owned_bytes > 0) {
    pool::release(data, owned_bytes);
  }
}

Array Array::empty(const Shape& shape, DType dtype) {
  return empty(shape, dtype, Dims::counting(shape.size()));
}

Array Array::empty(const Shape& shape, DType dtype, const Dims& memory_order) {
  const Strides strides = dense_strides(shape, memory_order);
  auto storage =
      pool::make_shared<Storage>(static_cast<std::size_t>(shape.product() * byte_size(dtype)));
  std::byte* data = storage->data;
  return {std::move(storage), data, shape, strides, dtype};
}

Array Array::full(const Shape& shape, double value, DType dtype) {
  Array array = empty(shape, dtype);
  array.fill(value);
  return array;
}

Array Array::borrow(void* data, const Shape& shape, DType dtype) {
  return {pool::make_shared<Storage>(data), data, shape,
          dense_strides(shape, Dims::counting(shape.size())), dtype};
}

void Array::refuse_reading(const char* reader) const {
  throw_error(reader, ": this tensor, of the shape ", shape_,
              ", has no values to read, since it "
              "depends on the input of a captured forward pass; there, compute with the library's "
              "ops on one thread, and choose between values with where()");
}

// An insertion sort by stride. Axes of one element, and broadcast ones, stay in their places.
Dims Array::memory_order() const {
  Dims order = Dims::counting(dim());
  const auto takes_room = [&](Index axis) { return shape_[axis] > 1 && strides_[axis] != 0; };
  for (Index i = 1; i < dim(); ++i) {
    for (Index place = i, before = i - 1; before >= 0 && takes_room(order[place]); --before) {
      if (takes_room(order[before]) && strides_[order[before]] < strides_[order[place]]) {
        std::swap(order[before], order[place]);
        place = before;
      }
    }
  }
  return order;
}

bool Array::has_order(const Dims& order) const {
  Index step = 1;
  for (Index i = order.size() - 1; i >= 0; --i) {
    if (shape_[order[i]] != 1 && strides_[order[i]] != step) {
      return numel() == 0;
    }
    step *= shape_[order[i]];
  }
  return true;
}

bool Array::has_layout_of(const Array& other) const {
  for (Index axis = 0; axis < dim(); ++axis) {
    if (shape_[axis] > 1 && strides_[axis] != other.strides_[axis]) {
      return false;
    }
  }
  return shape_ == other.shape_;
}

Array Array::view(const Shape& shape, const Strides& strides, Index offset) const {
  return {storage_, static_cast<std::byte*>(data_) + offset * byte_size(dtype_), shape, strides,
          dtype_};
}

Array Array::permute(const Dims& order) const {
  Array array = *this;
  for (Index i = 0; i < dim(); ++i) {
    array.shape_[i] = shape_[order[i]];
    array.strides_[i] = strides_[order[i]];
  }
  return array;
}

Array Array::transpose(Index a, Index b) const {
  Array array = *this;
  array.shape_[a] = shape_[b];
  array.shape_[b] = shape_[a];
  array.strides_[a] = strides_[b];
  array.strides_[b] = strides_[a];
  return array;
}

Array Array::slice(Index axis, Index start, Index count, Index step) const {
  const Index offset = count > 0 && numel() > 0 ? start * strides_[axis] : 0;
  return view(shape_.with(axis, count), strides_.with(axis, strides_[axis] * step), offset);
}

Array Array::broadcast_to(const Shape& shape) const {
  Strides strides = Strides::filled(shape.size(), 0);
  for (Index axis = 0; axis < dim(); ++axis) {
    strides[shape.size() - dim() + axis] = shape_[axis] == 1 ? 0 : strides_[axis];
  }
  return view(shape, strides);
}

Array Array::reshape(const Shape& shape) const {
  if (shape == shape_) {
    return *this;
  }
  const std::optional<Strides> strides = reshaped_strides(*this, shape);
  return strides ? view(shape, *strides) : contiguous().reshape(shape);
}

Array Array::in_order(const Dims& order) const {
  if (has_order(order)) {
    return *this;
  }
  Array copy = empty(shape_, dtype_, order);
  copy.copy_from(*this);
  return copy;
}

Array Array::laid_out_like(const Array& other) const {
  return in_order(other.memory_order());
}

Array Array::to(DType dtype) const {
  if (dtype == dtype_) {
    return *this;
  }
  Array copy = empty(shape_, dtype, memory_order());
  copy.copy_from(*this);
  return copy;
}

Array Array::clone() const {
  Array copy = empty_like(*this);
  copy.copy_from(*this);
  return copy;
}

}  // namespace gradus
