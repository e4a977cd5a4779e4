#include "gradus/ops/create.hpp"

#include <cmath>
#include <limits>

#include "gradus/runtime/parallel.hpp"
#include "gradus/runtime/random.hpp"

namespace gradus {
namespace {

// A row-major tensor whose element i is `value(i)`.
template <class Value>
Tensor tabulate(const Shape& shape, DType dtype, Index cost, const Value& value) {
  constexpr Index chunk = 2048;
  const Array array = Array::empty(shape, dtype);
  with_type(dtype, [&]<class T>(T) {
    parallel_chunks(array.numel(), chunk, cost, [&](Index first, Index count) {
      for (Index i = first; i < first + count; ++i) {
        array.data<T>()[i] = static_cast<T>(value(i));
      }
    });
  });
  return array;
}

Tensor full_like(const Tensor& other, double value) {
  const Array array = Array::empty_like(other.array());
  array.fill(value);
  return array;
}

}  // namespace

Tensor zeros(const Shape& shape, DType dtype) {
  return full(shape, 0, dtype);
}

Tensor ones(const Shape& shape, DType dtype) {
  return full(shape, 1, dtype);
}

Tensor full(const Shape& shape, double value, DType dtype) {
  return Array::full(shape, value, dtype);
}

Tensor zeros_like(const Tensor& other) {
  return full_like(other, 0);
}

Tensor ones_like(const Tensor& other) {
  return full_like(other, 1);
}

Tensor eye(Index size, DType dtype) {
  Tensor identity = zeros({size, size}, dtype);
  identity.array().view({size}, {size + 1}).fill(1);
  return identity;
}

Tensor arange(Index start, Index stop, Index step) {
  throw_unless(step != 0, "arange: the step cannot be 0");
  const Index count = step > 0 ? pieces_in(stop - start, step) : pieces_in(start - stop, -step);
  return tabulate({std::max<Index>(count, 0)}, DType::i64, 1,
                  [=](Index i) { return start + i * step; });
}

Tensor linspace(double first, double last, Index count, DType dtype) {
  const auto gaps = static_cast<double>(std::max<Index>(count - 1, 1));
  return tabulate({count}, DType::f64, 4,
                  [=](Index i) { return std::lerp(first, last, static_cast<double>(i) / gaps); })
      .to(dtype);
}

Tensor rand(const Shape& shape, DType dtype) {
  throw_unless(is_floating(dtype), "rand: the type must be f32 or f64, but it is ", dtype);
  const RandomStream stream = next_random_stream();
  const double largest = dtype == DType::f32 ? std::nextafter(1.0F, 0.0F) : 1;  // never rounds to 1
  return tabulate(shape, dtype, 8, [=](Index i) { return std::min(stream.uniform(i), largest); });
}

Tensor randn(const Shape& shape, DType dtype) {
  throw_unless(is_floating(dtype), "randn: the type must be f32 or f64, but it is ", dtype);
  const RandomStream stream = next_random_stream();
  return tabulate(shape, dtype, 100, [=](Index i) { return stream.normal(i); });
}

Tensor randint(Index low, Index high, const Shape& shape) {
  throw_unless(low < high, "randint: low must be less than high, but they are ", low, " and ",
               high);
  const RandomStream stream = next_random_stream();
  const auto first = static_cast<std::uint64_t>(low);
  return tabulate(shape, DType::i64, 8, [=](Index i) {
    return static_cast<Index>(first + stream.below(high - first, i));
  });
}

Tensor randperm(Index count) {
  throw_unless(count >= 0, "randperm: the count cannot be negative, but it is ", count);
  return tensor(next_random_stream().permutation(count));
}

}  // namespace gradus
