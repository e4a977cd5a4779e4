// A long axis is folded in segments, and then the segments' results are folded. That gives threads
// independent work in a fixed order, and keeps the rounding error of a sum small.
#include "kernels/reduce.hpp"

#include "kernels/simd/maps.hpp"

namespace gradus::kernels {
namespace {

constexpr Index row_segment = 8192;    // values
constexpr Index column_segment = 256;  // rows, if that is more
constexpr Index strip_width = 1024;    // columns in a task

template <class T>
constexpr Index line = 64 / sizeof(T);  // values in a cache line

template <class T>
constexpr Index narrow = 2 * line<T>;

// out[c] = the fold of in[0][c], in[1][c], ...
template <class T, class Combine>
void fold_columns(const T* in, Index rows, Index stride, Index columns, T* out, Combine combine) {
  constexpr Index held = 4 * line<T>;  // columns whose totals stay in registers
  const auto fold_strip = [&](Index first, auto width) {
    T totals[held];
    for (Index c = 0; c < width; ++c) {
      totals[c] = in[first + c];
    }
    for (Index row = 1; row < rows; ++row) {
#pragma omp simd
      for (Index c = 0; c < width; ++c) {
        totals[c] = combine(totals[c], in[row * stride + first + c]);
      }
    }
    for (Index c = 0; c < width; ++c) {
      out[first + c] = totals[c];
    }
  };
  Index first = 0;
  for (; first + held <= columns; first += held) {
    fold_strip(first, std::integral_constant<Index, held>());
  }
  for (; first + line<T> <= columns; first += line<T>) {
    fold_strip(first, std::integral_constant<Index, line<T>>());
  }
  if (first < columns) {
    fold_strip(first, columns - first);
  }
}

// Narrow rows that adjoin are folded many at a time, as one wide row, and those results again.
template <class T, class Combine>
void fold_narrow_rows(const T* in, Index rows, Index columns, T* out, Combine combine) {
  T totals[2 * line<T> * narrow<T>];
  const Index whole = rows / line<T> * line<T>;
  fold_columns(in, rows / line<T>, line<T> * columns, line<T> * columns, totals, combine);
  __builtin_memcpy(totals + line<T> * columns, in + whole * columns,
                   (rows - whole) * columns * sizeof(T));
  fold_columns(totals, line<T> + rows - whole, columns, columns, out, combine);
}

// A row is folded as a matrix two cache lines wide, whose totals are then folded in halves.
template <class T, class Combine>
T fold_row(const T* in, Index length, Combine combine) {
  constexpr Index width = 2 * line<T>;
  T total = in[0];
  Index done = 1;
  if (length >= width) {
    T totals[width];
    fold_columns(in, length / width, width, width, totals, combine);
#pragma GCC unroll 8
    for (Index half = width / 2; half > 0; half /= 2) {
      for (Index c = 0; c < half; ++c) {
        totals[c] = combine(totals[c], totals[c + half]);
      }
    }
    total = totals[0];
    done = length / width * width;
  }
  for (; done < length; ++done) {
    total = combine(total, in[done]);
  }
  return total;
}

// Folds in[outer, length, inner] to out[outer, segments, inner].
template <class T, class Combine>
void fold_segments(const Reduce<T>& job, Index segment, T* out, Combine combine) {
  const Index segments = pieces_in(job.length, segment);
  const Index strips = pieces_in(job.inner, strip_width);
  const Index cost = std::min(segment, job.length) * std::min(strip_width, job.inner);
  const auto fold_piece = [&](Index row, Index part, Index column) {
    const T* in = job.in + (row * job.length + part * segment) * job.inner + column;
    T* result = out + (row * segments + part) * job.inner + column;
    const Index length = std::min(segment, job.length - part * segment);
    if (job.inner == 1) {
      *result = fold_row(in, length, combine);
    } else if (job.inner <= narrow<T> && length >= 4 * line<T>) {
      fold_narrow_rows(in, length, job.inner, result, combine);
    } else {
      fold_columns(in, length, job.inner, std::min(strip_width, job.inner - column), result,
                   combine);
    }
  };
  if (segments * strips == 1) {
    job.resources.parallel_chunks(job.outer, rows_per_task(cost), cost,
                                  [&](Index first, Index count) {
                                    for (Index row = first; row < first + count; ++row) {
                                      fold_piece(row, 0, 0);
                                    }
                                  });
  } else {
    job.resources.parallel_for(job.outer * segments * strips, cost, [&](Index task) {
      fold_piece(task / strips / segments, task / strips % segments, task % strips * strip_width);
    });
  }
}

template <class T, class Combine>
void fold_all(const Reduce<T>& job, Combine combine) {
  const Index segment = std::max(row_segment / job.inner, column_segment);
  if (job.length <= segment) {
    return fold_segments(job, segment, job.out, combine);
  }
  const Index segments = pieces_in(job.length, segment);
  const Scratch<T> partial(job.outer * segments * job.inner, job.resources);
  fold_segments(job, segment, partial.data(), combine);
  fold_all(
      Reduce<T>{job.fold, job.outer, segments, job.inner, partial.data(), job.out, job.resources},
      combine);
}

}  // namespace

template <class T>
template <Isa>
void Reduce<T>::run() const {
  if (fold == Fold::sum) {
    fold_all(*this, std::plus<T>());
  } else if (fold == Fold::max) {
    fold_all(*this, larger);
  } else {
    fold_all(*this, smaller);
  }
}

template <class T>
template <Isa isa>
void FindExtreme<T>::run() const {
  resources.parallel_chunks(rows, rows_per_task(length), 4 * length, [&](Index first, Index count) {
    const Scratch<T> extremes(count, resources);
    Reduce<T>{fold, count, length, 1, in + first * length, extremes.data(), resources}
        .template run<isa>();
    for (Index i = 0; i < count; ++i) {
      const T* row = in + (first + i) * length;
      Index position = 0;
      while (row[position] != extremes[i] && !is_nan(row[position])) {
        ++position;
      }
      out[first + i] = position;
    }
  });
}

GRADUS_EMIT_FOR_FLOATS(Reduce);
GRADUS_EMIT(Reduce, Index);
GRADUS_EMIT(Reduce, std::uint8_t);
GRADUS_EMIT_FOR_FLOATS(FindExtreme);
GRADUS_EMIT(FindExtreme, Index);

}  // namespace gradus::kernels
