#include <algorithm>

#include "array/launch.hpp"
#include "array/walk.hpp"
#include "kernels/matmul.hpp"

namespace gradus {
namespace {

// Where the source and the dense target have different fastest axes, a walk would jump through one
// of them. Small squares of those two axes stay in the cache, and are transposed in registers.
template <class T>
void copy_by_squares(const Runs& runs, Index across, const T* source, T* target,
                     Resources resources) {
  const Index down = runs.sizes.size() - 1;
  Strides target_strides = Strides::filled(down + 1, 1);
  for (Index axis = down; axis > 0; --axis) {
    target_strides[axis - 1] = target_strides[axis] * runs.sizes[axis];
  }

  constexpr Index side = 64;
  const Index thinnest = std::min({side, runs.sizes[across], runs.sizes[down]});
  const Index length = side * (side / thinnest);  // a thin square may as well be long
  const Dims steps = Dims::filled(down + 1, 1).with(across, length).with(down, length);
  Dims counts = runs.sizes;
  for (const Index axis : {across, down}) {
    counts[axis] = pieces_in(counts[axis], length);
  }

  const Index area = runs.sizes.product() / counts.product();
  resources.parallel_chunks(
      counts.product(), pieces_in(side * side, area), 3 * area, [&](Index first, Index count) {
        for (Index square = first; square < first + count; ++square) {
          kernels::Transpose<T> job{
              0, 0, source, runs.strides[down], target, target_strides[across]};
          for (Index axis = down, rest = square; axis >= 0; rest /= counts[axis--]) {
            const Index start = rest % counts[axis] * steps[axis];
            job.in += start * runs.strides[axis];
            job.out += start * target_strides[axis];
            if (axis == down || axis == across) {
              (axis == down ? job.rows : job.columns) = std::min(length, runs.sizes[axis] - start);
            }
          }
          kernels::run(job);
        }
      });
}

bool copy_as_transposes(const Runs& runs, const Array& source, const Array& target) {
  constexpr Index least_area = 32;
  const Index across =
      std::find(runs.strides.begin(), runs.strides.end(), 1) - runs.strides.begin();
  const bool suits = across < runs.sizes.size() - 1 && runs.strides.back() > 1 &&
                     runs.sizes[across] * runs.sizes.back() >= least_area &&
                     source.dtype() == target.dtype() && is_floating(target.dtype());
  if (suits) {
    with_float_type(target.dtype(), [&]<class T>(T) {
      launch({&target}, {&source}, [=](Resources resources, T* to, const T* from) {
        copy_by_squares(runs, across, from, to, resources);
      });
    });
  }
  return suits;
}

}  // namespace

void Array::copy_from(const Array& source) const {
  const Array safe = safe_from_writes_to(*this, source);
  const Dims order = memory_order();
  const Walk from(safe.broadcast_to(shape_), order, dtype_);
  const Walk to(*this, order, dtype_);
  if (numel() == 0 || (to.is_direct() && copy_as_transposes(from.runs(), safe, *this))) {
    return;
  }
  launch({this}, {&safe},
         [from, to, total = numel(), size = byte_size(dtype_)](
             Resources resources, std::byte* target, const std::byte* values) {
           resources.parallel_chunks(total, block_elements, 2, [&](Index first, Index count) {
             const WorkingMemory buffer(count * size, resources);
             std::byte* place = to.place(target, first, buffer.data());
             to.write(target, first, count, from.read(values, first, count, place));
           });
         });
}

void Array::fill(double value) const {
  if (numel() != 1 || !is_floating(dtype_)) {
    return copy_from(full({}, value, DType::f64));
  }
  with_float_type(dtype_, [&]<class T>(T) {
    launch({this}, {nullptr}, [value](Resources /*resources*/, T* element, const T* /*none*/) {
      *element = static_cast<T>(value);
    });
  });
}

}  // namespace gradus
