#pragma once

#include "gradus/autograd/op.hpp"

// A captured graph has no edits in place. An edit becomes a new value for the whole storage, and
// each view that is used afterwards is taken from that value.
namespace gradus {

// Where a view lies in its storage, once the whole is laid out in `order`.
struct Region {
  Region(const Array& view, const Dims& whole_order)
      : order(whole_order),
        shape(view.shape()),
        strides(view.strides()),
        offset(view.byte_offset() / byte_size(view.dtype())) {}

  Array in(const Array& whole) const { return whole.in_order(order).view(shape, strides, offset); }

  Dims order;
  Shape shape;
  Strides strides;
  Index offset;
};

struct ReadRegion {
  static constexpr const char* name = "view";

  Array forward(const Array& whole) const { return region.in(whole); }

  Region region;
};

struct WriteRegion {
  static constexpr const char* name = "write";

  Array forward(const Array& whole, const Array& values) const {
    Array edited = Array::empty(whole.shape(), whole.dtype(), region.order);
    edited.copy_from(whole);
    region.in(edited).copy_from(values);
    return edited;
  }

  Region region;
};

}  // namespace gradus
