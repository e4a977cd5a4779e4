#include "array/walk.hpp"
#include "gradus/runtime/parallel.hpp"
#include "kernels/matmul.hpp"

namespace gradus {
namespace {

// Changes of memory order are mostly a batch of transposes, which have a far quicker kernel.
bool copy_as_transposes(const Runs& runs, const Array& source, const Array& target) {
  const Index axes = runs.sizes.size();
  if (axes < 2 || axes > 3 || source.dtype() != target.dtype() || !is_floating(target.dtype())) {
    return false;
  }
  const Index batch = axes == 3 ? runs.sizes[0] : 1;
  const Index columns = runs.sizes[axes - 2];
  const Index rows = runs.sizes[axes - 1];
  if (runs.strides != (axes == 3 ? Strides{rows * columns, 1, columns} : Strides{1, columns})) {
    return false;
  }
  with_float_type(target.dtype(), [&]<class T>(T) {
    kernels::run(kernels::Transpose<T>{batch, rows, columns, source.data<T>(), target.data<T>()});
  });
  return true;
}

}  // namespace

void Array::copy_from(const Array& source) const {
  const Array safe = safe_from_writes_to(*this, source);
  const Dims order = memory_order();
  const Walk from(safe.broadcast_to(shape_), order, dtype_);
  const Walk to(*this, order, dtype_);
  if (numel() == 0 || (to.in_place(0) != nullptr && copy_as_transposes(from.runs(), safe, *this))) {
    return;
  }
  parallel_chunks(numel(), block_elements, 2, [&](Index first, Index count) {
    const Storage buffer(count * byte_size(dtype_));
    std::byte* place = to.in_place(first);
    to.write(first, count, from.read(first, count, place != nullptr ? place : buffer.data));
  });
}

void Array::fill(double value) const {
  if (numel() == 1 && is_floating(dtype_)) {  // every number in a formula comes this way
    return with_float_type(dtype_, [&]<class T>(T) { *data<T>() = static_cast<T>(value); });
  }
  copy_from(borrow(&value, {}, DType::f64));
}

}  // namespace gradus
