#include "gradus/ops/indexing.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "gradus/autograd/record.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/runtime/parallel.hpp"
#include "ops/positions.hpp"

namespace gradus {
namespace {

constexpr Index task_elements = 8192;

// A row-major source seen as [outer, length, inner], and a result as [outer, count, inner].
struct Lookup {
  Lookup(const Shape& source, Index axis, Index count)
      : outer(Dims(source.begin(), source.begin() + axis).product()),
        length(source[axis]),
        count(count),
        inner(Dims(source.begin() + axis + 1, source.end()).product()) {}

  Index outer, length, count, inner;
};

// Calls `visit(offset in the source, offset in the result, elements)` for each piece looked up in
// result rows [first, end). `index` has an entry for each of the `count` slices, or each element.
template <class Visit>
void for_each_piece(const Lookup lookup, const Index* index, bool per_element, Index first,
                    Index end, const Visit visit) {
  constexpr std::integral_constant<Index, 1> one;
  const Index inner = lookup.inner;
  for (Index block = first / lookup.count; block * lookup.count < end; ++block) {
    const Index base = block * lookup.count;
    const Index source = block * lookup.length * inner;
    const Index start = std::max(first, base);
    const Index stop = std::min(end, base + lookup.count);
    if (inner == 1) {
      const Index skipped = per_element ? 0 : base;
      for (Index row = start; row < stop; ++row) {
        visit(source + index[row - skipped], row, one);
      }
    } else if (per_element) {
      for (Index at = start * inner; at < stop * inner; at += inner) {
        for (Index k = 0; k < inner; ++k) {
          visit(source + index[at + k] * inner + k, at + k, one);
        }
      }
    } else {
      for (Index row = start; row < stop; ++row) {
        visit(source + index[row - base] * inner, row * inner, inner);
      }
    }
  }
}

Tensor look_up(const char* op, const Tensor& x, Index axis, const Tensor& index, const Shape& shape,
               bool per_element) {
  const Array positions = checked_positions(op, "index", index, x.shape()[axis]);
  const Lookup lookup(x.shape(), axis, shape[axis]);
  const Array source = x.array().contiguous();
  const Array y = Array::empty(shape, x.dtype());
  const Index rows = y.numel() == 0 ? 0 : lookup.outer * lookup.count;
  with_type(x.dtype(), [&]<class T>(T) {
    parallel_chunks(
        rows, task_elements / (lookup.inner + 1) + 1, 2 * lookup.inner + 4,
        [&](Index first, Index count) {
          for_each_piece(
              lookup, positions.data<Index>(), per_element, first, first + count,
              [from = source.data<T>(), to = y.data<T>()](Index in, Index out, auto size) {
                std::memcpy(to + out, from + in, size * sizeof(T));
              });
        });
  });
  return record_op(op, y, {x, index}, [=, whole = x.shape()](const Tensor& gradient) {
    const Array dy = gradient.array().contiguous();
    Array dx = Array::full(whole, 0, dy.dtype());
    // A position may repeat, so threads take whole blocks, which never meet.
    const Index block_size = lookup.count * lookup.inner;
    with_float_type(dy.dtype(), [&]<class T>(T) {
      parallel_chunks(
          rows == 0 ? 0 : lookup.outer, task_elements / (block_size + 1) + 1, 4 * block_size,
          [&](Index first, Index count) {
            for_each_piece(
                lookup, positions.data<Index>(), per_element, first * lookup.count,
                (first + count) * lookup.count,
                [from = dy.data<T>(), to = dx.data<T>()](Index in, Index out, auto size) {
                  std::transform(to + in, to + in + size, from + out, to + in, std::plus());
                });
          });
    });
    return dx;
  });
}

}  // namespace

Tensor index_select(const Tensor& x, Index axis, const Tensor& index) {
  axis = resolve_axis("index_select", axis, x.shape());
  throw_unless(index.dim() <= 1 && index.dtype() != DType::boolean,
               "index_select: the index must be one axis of positions, but it is ", index.dtype(),
               " of the shape ", index.shape());
  return look_up("index_select", x, axis, index, x.shape().with(axis, index.numel()), false);
}

Tensor gather(const Tensor& x, Index axis, const Tensor& index) {
  axis = resolve_axis("gather", axis, x.shape());
  Tensor source = x;
  for (Index other = 0; other < x.dim(); ++other) {
    throw_unless(index.dim() == x.dim() && (other == axis || index.size(other) <= x.size(other)),
                 "gather: except along axis ", axis, ", the index's shape ", index.shape(),
                 " must fit inside ", x.shape());
    if (other != axis && index.size(other) < x.size(other)) {
      source = source.slice(other, 0, index.size(other));
    }
  }
  return look_up("gather", source, axis, index, index.shape(), true);
}

Tensor embedding(const Tensor& index, const Tensor& weight) {
  throw_unless(weight.dim() == 2,
               "embedding: the weight must be [entries, size], but its shape is ", weight.shape());
  const Tensor rows =
      look_up("embedding", weight, 0, index, {index.numel(), weight.size(1)}, false);
  return rows.reshape(index.shape().with_inserted(index.dim(), weight.size(1)));
}

Tensor one_hot(const Tensor& labels, Index classes, DType dtype) {
  const Tensor checked = checked_positions("one_hot", "label", labels, classes);
  Tensor marks = zeros(labels.shape().with_inserted(labels.dim(), classes), dtype);
  with_type(dtype, [&]<class T>(T) {
    T* row = marks.array().data<T>();
    for (const Index label : checked.span<Index>()) {
      std::exchange(row, row + classes)[label] = 1;
    }
  });
  return marks;
}

Tensor flip(const Tensor& x, Index axis) {
  axis = resolve_axis("flip", axis, x.shape());
  const auto reversed = [axis, size = x.size(axis)](const Tensor& values) {
    Array copy = Array::empty_like(values.array());
    copy.copy_from(values.array().slice(axis, size - 1, size, -1));
    return copy;
  };
  return record_op("flip", reversed(x), {x}, reversed);
}

}  // namespace gradus
