#include "gradus/optim/matrices.hpp"

#include <numeric>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/indexing.hpp"
#include "gradus/ops/math.hpp"
#include "gradus/ops/matmul.hpp"
#include "gradus/runtime/parallel.hpp"
#include "kernels/decompositions.hpp"
#include "kernels/matmul.hpp"

namespace gradus::optim {
namespace {

Index side_of(const char* function, const Tensor& a) {
  throw_unless(a.dim() == 2 && a.size(0) == a.size(1), function,
               ": the matrix must be square, but its shape is ", a.shape());
  return a.size(0);
}

Tensor symmetric_product(const Tensor& a, const Tensor& b) {
  throw_unless(a.dim() == 2 && b.shape() == Shape{a.size(1), a.size(0)} && a.dtype() == b.dtype(),
               "symmetric_matmul: the shapes must be [n, k] and [k, n], of one type, but they are ",
               a.shape(), " and ", b.shape());
  const Array out = Array::empty({a.size(0), a.size(0)}, a.dtype());
  with_float_type(a.dtype(), [&]<class T>(T) {
    const auto strided = [](const Tensor& matrix) {
      return kernels::StridedMatrix<T>{matrix.array().data<T>(), matrix.strides()[0],
                                       matrix.strides()[1]};
    };
    kernels::run(
        kernels::SymmetricProduct<T>{a.size(0), a.size(1), strided(a), strided(b), out.data<T>()});
  });
  return out;
}

// The decompositions work in f64, on a copy.
Array column_major_copy(const Tensor& a) {
  const Array copy = Array::empty(a.shape(), DType::f64, {1, 0});
  copy.copy_from(a.array());
  return copy;
}

// As a task, so that denormals are flushed: they would make the solvers many times slower.
template <class Job>
void decompose(const Job& job) {
  parallel_for(1, 0, [&](Index /*task*/) { kernels::run(job); });
}

struct Spectrum {
  Tensor values, vectors;
};

Spectrum spectrum_of(const Tensor& a) {
  const Array values = Array::empty({side_of("eigenvectors", a)}, DType::f64);
  const Array vectors = column_major_copy(a);
  decompose(
      kernels::Eigenvectors<double>{values.numel(), vectors.data<double>(), values.data<double>()});
  return {values, vectors};
}

}  // namespace

Value transpose(const Value& a) {
  return a.is_number() ? a
                       : applied(
                             "transpose", [](const Tensor& m) { return m.transpose(); }, a);
}

Value matmul(const Value& a, const Value& b) {
  return applied("matmul", gradus::matmul, a, b);
}

Value between(const Value& left, const Value& a, const Value& right) {
  const Value product = left.is_number() ? a : matmul(left, a);
  return right.is_number() ? product : matmul(product, right);
}

Value symmetric_matmul(const Value& a, const Value& b) {
  return applied("matmul", symmetric_product, a, b);
}

Value gram(const Value& a) {
  return applied(
      "gram", [](const Tensor& m) { return symmetric_product(m, m.transpose()); }, a);
}

Value row_means(const Value& a) {
  return applied(
      "row_means", [](const Tensor& m) { return m.mean(-1, true); }, a);
}

Value column_means(const Value& a) {
  return applied(
      "column_means", [](const Tensor& m) { return m.mean(-2, true); }, a);
}

double rounding_of(DType dtype) {
  return with_float_type(dtype,
                         []<class T>(T) -> double { return std::numeric_limits<T>::epsilon(); });
}

Value identity(const Value& a) {
  return applied(
      "identity", [](const Tensor& m) { return eye(side_of("identity", m), m.dtype()); }, a);
}

Value singular_values(const Value& a) {
  const auto roots = [](const Tensor& m) {
    const Tensor wide = (m.size(0) > m.size(1) ? m.transpose() : m).to(DType::f64);
    const Tensor squares = spectrum_of(symmetric_product(wide, wide.transpose())).values;
    return gradus::sqrt(maximum(squares, 0)).to(m.dtype());
  };
  return applied("singular_values", roots, a);
}

Value eigenvectors(const Value& a) {
  return applied(
      "eigenvectors", [](const Tensor& m) { return spectrum_of(m).vectors.to(m.dtype()); }, a);
}

Value matrix_power(const Value& a, const Value& eps, const Value& exponent) {
  const Tensor m = a.tensor();
  const auto [values, vectors] = spectrum_of(m);
  const double least = 32 * rounding_of(m.dtype()) * values[0].item();
  const Tensor powers = gradus::pow(maximum(values, least) + eps.value, exponent.value);
  const Tensor result =
      symmetric_product((vectors * powers).to(m.dtype()), vectors.transpose().to(m.dtype()));
  return Value(result).as_result_of("matrix_power", {a, eps, exponent});
}

Value orthonormalized(const Value& a) {
  const auto q_of = [](const Tensor& m) {
    const Array columns = column_major_copy(m);
    decompose(
        kernels::Orthonormalize<double>{side_of("orthonormalized", m), columns.data<double>()});
    return Tensor(columns.to(m.dtype()));
  };
  return applied("orthonormalized", q_of, a);
}

Value falling_order(const Value& row) {
  const auto permutation = [](const Tensor& values) {
    const std::vector<double> entries = values.to_vector<double>();
    std::vector<Index> order(entries.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](Index i) { return std::isnan(entries[i]) ? 0 : entries[i]; });
    return index_select(eye(values.numel(), values.dtype()), 1, tensor(order));
  };
  return applied("falling_order", permutation, row);
}

}  // namespace gradus::optim
