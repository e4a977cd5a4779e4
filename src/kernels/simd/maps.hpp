#pragma once

// GCC 12 reports its own AVX-512 intrinsics as reading uninitialised values.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <Eigen/Core>
#pragma GCC diagnostic pop

#include "gradus/runtime/memory.hpp"
#include "runtime/resources.hpp"

// What the headers in this folder define lives in a namespace named after the instruction set.
// Otherwise the linker could keep the AVX-512 copy of an inline function for every caller.
namespace gradus::kernels {
inline namespace GRADUS_KERNEL_ISA {

template <class T>
using Vector = Eigen::Array<T, 1, Eigen::Dynamic>;
template <class T>
using Matrix = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Raw memory as Eigen arrays.
template <class T>
Eigen::Map<Vector<T>> vector(T* data, Index size) {
  return {data, size};
}
template <class T>
Eigen::Map<const Vector<T>> vector(const T* data, Index size) {
  return {data, size};
}
template <class T>
Eigen::Map<Matrix<T>> matrix(T* data, Index rows, Index columns) {
  return {data, rows, columns};
}
template <class T>
Eigen::Map<const Matrix<T>> matrix(const T* data, Index rows, Index columns) {
  return {data, rows, columns};
}

// For integers and packets too.
constexpr auto is_nan = [](auto x) { return x != x; };  // NOLINT(misc-redundant-expression)

// Like std::max and std::min, except that NaN always wins.
constexpr auto larger = [](auto a, auto b) {
  const auto unless_nan = a > b ? a : b;
  return is_nan(a) ? a : unless_nan;
};
constexpr auto smaller = [](auto a, auto b) {
  const auto unless_nan = a < b ? a : b;
  return is_nan(a) ? a : unless_nan;
};

// Eigen 3.4's `select` branches on each element. Reading both sides first lets it vectorise.
template <class T, class Condition, class Yes, class No>
void assign_choice(Eigen::Map<Vector<T>> result, const Condition& condition, const Yes& yes,
                   const No& no) {
#pragma omp simd
  for (Index i = 0; i < result.size(); ++i) {
    const T if_true = yes.coeff(i);
    const T if_false = no.coeff(i);
    result.coeffRef(i) = condition.coeff(i) ? if_true : if_false;
  }
}

// Eigen's exp stops short of 0 for very negative arguments, which would give weight to -inf.
template <class T, class Argument>
void assign_exp(Eigen::Map<Vector<T>> result, const Argument& x) {
  constexpr T underflow = sizeof(T) == sizeof(float) ? -87.4 : -708.4;
  result = x.exp();
  result =
      result.binaryExpr(x, [](T power, T exponent) { return exponent < underflow ? 0 : power; });
}

struct PlainSum {
  auto operator()(const auto& row) const { return row.sum(); }
};

// Eigen adds into a few running totals, which in a long row grow until they round off most of
// each new value. So such a row is added up in segments.
struct SegmentedSum {
  static constexpr Index segment = 2048;

  template <class Row>
  auto operator()(const Row& row) const {
    double total = 0;
    for (Index first = 0; first < row.size(); first += segment) {
      total += row.segment(first, std::min(row.size() - first, Index{segment})).sum();
    }
    return static_cast<typename Row::Scalar>(total);
  }
};

// Calls `body(sum)`, with the one for rows of `columns` values. Rows are often so short that a
// choice for each of them would show.
template <class Body>
void with_row_sum(Index columns, const Body& body) {
  if (columns <= SegmentedSum::segment) {
    body(PlainSum());
  } else {
    body(SegmentedSum());
  }
}

// Uninitialised working memory.
template <class T>
class Scratch {
 public:
  explicit Scratch(Index size, Resources resources = {}) : memory_(size * sizeof(T), resources) {}

  T* data() const { return memory_.data<T>(); }
  T& operator[](Index i) const { return data()[i]; }

 private:
  WorkingMemory memory_;
};

// How many rows of `width` elements make a task that stays in the first-level cache.
inline Index rows_per_task(Index width) {
  constexpr Index task_elements = 4096;
  return std::max<Index>(1, task_elements / std::max<Index>(1, width));
}

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
