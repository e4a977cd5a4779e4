#include "array/walk.hpp"

#include <algorithm>

#include "kernels/convert.hpp"

namespace gradus {
namespace {

template <class To, class From>
void convert_run(const From* from, Index from_stride, To* to, Index to_stride, Index count) {
  constexpr Index worth_a_call = 16;
  if (to_stride == 1 && std::abs(from_stride) <= 1 && count >= worth_a_call) {
    return kernels::run(
        typename kernels::ConvertTo<To>::template Job<From>{count, from_stride, from, to});
  }
  for (Index i = 0; i < count; ++i) {
    to[i * to_stride] = kernels::converted<To>(from[i * from_stride]);
  }
}

std::byte* end_of(const Array& array) {
  Index last = 0;
  for (Index axis = 0; axis < array.dim(); ++axis) {
    last += (array.shape()[axis] - 1) * array.strides()[axis];
  }
  return array.data() + (last + 1) * byte_size(array.dtype());
}

}  // namespace

Runs merge_axes(const Array& array, const Dims& order) {
  Shape sizes;
  Strides strides;
  for (const Index axis : order) {
    const Index size = array.shape()[axis];
    const Index stride = array.strides()[axis];
    if (size != 1 && !sizes.empty() && strides.back() == size * stride) {
      sizes.back() *= size;
      strides.back() = stride;
    } else if (size != 1) {
      sizes.push_back(size);
      strides.push_back(stride);
    }
  }
  return sizes.empty() ? Runs{{1}, {1}} : Runs{sizes, strides};
}

Array safe_from_writes_to(const Array& target, const Array& source) {
  const bool apart = target.is_sealed() || source.is_sealed() ||  // an op's result is new
                     target.numel() == 0 || source.data() >= end_of(target) ||
                     target.data() >= end_of(source);
  const bool same = !apart && source.data() == target.data() && source.dtype() == target.dtype() &&
                    source.has_layout_of(target);
  return apart || same ? source : source.clone();
}

Walk::Walk(const Array& array, const Dims& order, DType dtype)
    : runs_(merge_axes(array, order)),
      stored_(array.dtype()),
      shown_(dtype),
      stored_size_(byte_size(stored_)),
      is_direct_(stored_ == shown_ && runs_.sizes.size() == 1 && runs_.strides[0] == 1) {}

// Calls `visit(offset in the array, elements done, length)` for each piece of the fastest axis.
template <class Visit>
void Walk::for_each_run(Index first, Index count, const Visit& visit) const {
  const Index fastest = runs_.sizes.size() - 1;
  Dims position = runs_.sizes;
  Index offset = 0;
  for (Index axis = fastest; axis >= 0; first /= runs_.sizes[axis--]) {
    position[axis] = first % runs_.sizes[axis];
    offset += position[axis] * runs_.strides[axis];
  }
  Index skipped = position[fastest];
  for (Index done = 0; done < count; skipped = 0) {
    const Index length = std::min(count - done, runs_.sizes[fastest] - skipped);
    visit(offset, done, length);
    done += length;
    offset -= skipped * runs_.strides[fastest];
    for (Index axis = fastest - 1; axis >= 0; --axis) {  // count on, like an odometer
      offset += runs_.strides[axis];
      if (++position[axis] < runs_.sizes[axis]) {
        break;
      }
      offset -= position[axis] * runs_.strides[axis];
      position[axis] = 0;
    }
  }
}

void Walk::transfer(bool reads, const std::byte* from, std::byte* to, Index first,
                    Index count) const {
  const Index from_stride = reads ? runs_.strides.back() : 1;
  const Index to_stride = reads ? 1 : runs_.strides.back();
  with_type(reads ? stored_ : shown_, [&]<class From>(From) {
    with_type(reads ? shown_ : stored_, [&]<class To>(To) {
      for_each_run(first, count, [&](Index offset, Index done, Index length) {
        convert_run(reinterpret_cast<const From*>(from) + (reads ? offset : done), from_stride,
                    reinterpret_cast<To*>(to) + (reads ? done : offset), to_stride, length);
      });
    });
  });
}

const std::byte* Walk::read(const std::byte* data, Index first, Index count,
                            std::byte* buffer) const {
  if (is_direct_) {
    return data + first * stored_size_;
  }
  transfer(true, data, buffer, first, count);
  return buffer;
}

void Walk::write(std::byte* data, Index first, Index count, const std::byte* values) const {
  if (values != place(data, first, nullptr)) {
    transfer(false, values, data, first, count);
  }
}

}  // namespace gradus
