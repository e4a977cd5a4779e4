#include "gradus/ops/indexing.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "array/launch.hpp"
#include "gradus/autograd/apply.hpp"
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

// Reads x at the positions in an index. Its derivative adds to those positions, and the reverse.
struct LookUp {
  static constexpr Keep keeps = Keep::second_input;

  Array forward(const Array& values, const Array& index) const {
    const Array positions = checked_positions(name, "index", index, source[axis]);
    const Array x = values.contiguous();
    Array y = Array::empty(result, x.dtype());
    const Lookup lookup(source, axis, result[axis]);
    const Index rows = y.numel() == 0 ? 0 : lookup.outer * lookup.count;
    with_type(x.dtype(), [&]<class T>(T) {
      launch({&y}, {&x, &positions},
             [=, *this](Resources resources, T* y, const T* x, const Index* at) {
               const auto copy = [=](Index in, Index out, auto size) {
                 std::memcpy(y + out, x + in, size * sizeof(T));
               };
               resources.parallel_chunks(rows, task_elements / (lookup.inner + 1) + 1,
                                         2 * lookup.inner + 4, [&](Index first, Index count) {
                                           for_each_piece(lookup, at, per_element, first,
                                                          first + count, copy);
                                         });
             });
    });
    return y;
  }

  Tensor derivative(Backward& pass) const;

  const char* name;
  Shape source, result;
  Index axis;
  bool per_element;
};

struct AddAt {
  static constexpr const char* name = "scatter_add";
  static constexpr Keep keeps = Keep::second_input;

  Array forward(const Array& terms, const Array& index) const {
    const Array positions = index.contiguous().to(DType::i64);
    const Array dy = terms.contiguous();
    Array dx = Array::full(reverse.source, 0, dy.dtype());
    const Lookup lookup(reverse.source, reverse.axis, reverse.result[reverse.axis]);
    // A position may repeat, so threads take whole blocks, which never meet.
    const Index block_size = lookup.count * lookup.inner;
    with_float_type(dy.dtype(), [&]<class T>(T) {
      const auto add = [from = dy.data<T>(), to = dx.data<T>()](Index in, Index out, auto size) {
        std::transform(to + in, to + in + size, from + out, to + in, std::plus());
      };
      parallel_chunks(dy.numel() == 0 ? 0 : lookup.outer, task_elements / (block_size + 1) + 1,
                      4 * block_size, [&](Index first, Index count) {
                        for_each_piece(lookup, positions.data<Index>(), reverse.per_element,
                                       first * lookup.count, (first + count) * lookup.count, add);
                      });
    });
    return dx;
  }

  Tensor derivative(Backward& pass) const { return apply_op(reverse, {pass.dy(), pass.input(1)}); }

  LookUp reverse;
};

Tensor LookUp::derivative(Backward& pass) const {
  return apply_op(AddAt{*this}, {pass.dy(), pass.input(1)});
}

Tensor look_up(const char* name, const Tensor& x, Index axis, const Tensor& index,
               const Shape& result, bool per_element) {
  return apply_op(LookUp{name, x.shape(), result, axis, per_element}, {x, index});
}

struct OneHot {
  static constexpr const char* name = "one_hot";

  Array forward(const Array& given) const {
    const Array labels = checked_positions(name, "label", given, classes);
    Array marks = Array::full(labels.shape().with_inserted(labels.dim(), classes), 0, dtype);
    with_type(dtype, [&]<class T>(T) {
      launch({&marks}, {&labels},
             [*this, count = labels.numel()](Resources /*resources*/, T* rows, const Index* at) {
               for (Index i = 0; i < count; ++i) {
                 rows[i * classes + at[i]] = 1;
               }
             });
    });
    return marks;
  }

  Index classes;
  DType dtype;
};

struct Flip {
  static constexpr const char* name = "flip";
  static constexpr Keep keeps = Keep::nothing;

  Array forward(const Array& x) const {
    const Index size = x.shape()[axis];
    Array y = Array::empty_like(x);
    y.copy_from(x.slice(axis, size - 1, size, -1));
    return y;
  }

  Tensor derivative(Backward& pass) const { return flip(pass.dy(), axis); }

  Index axis;
};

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
  return apply_op(OneHot{classes, dtype}, {labels.detach()});
}

Tensor flip(const Tensor& x, Index axis) {
  return apply_op(Flip{resolve_axis("flip", axis, x.shape())}, {x});
}

}  // namespace gradus
