#pragma once

#include <initializer_list>
#include <iterator>
#include <span>

#include "gradus/autograd/tensor.hpp"

namespace gradus {

Tensor zeros(const Shape& shape, DType dtype = DType::f32);
Tensor ones(const Shape& shape, DType dtype = DType::f32);
Tensor full(const Shape& shape, double value, DType dtype = DType::f32);
Tensor zeros_like(const Tensor& other);
Tensor ones_like(const Tensor& other);
Tensor eye(Index size, DType dtype = DType::f32);

/// The i64 values start, start + step, ... short of `stop`.
Tensor arange(Index start, Index stop, Index step = 1);
inline Tensor arange(Index stop) {
  return arange(0, stop);
}

/// It would silently round these. Use `linspace`, or scale the whole numbers.
template <class... Numbers>
requires(std::is_floating_point_v<Numbers> || ...) Tensor arange(Numbers... bounds)
= delete;

/// `count` evenly spaced values, both ends included.
Tensor linspace(double first, double last, Index count, DType dtype = DType::f32);

Tensor rand(const Shape& shape, DType dtype = DType::f32);   ///< uniform in [0, 1)
Tensor randn(const Shape& shape, DType dtype = DType::f32);  ///< standard normal
Tensor randint(Index low, Index high, const Shape& shape);   ///< i64 in [low, high)
Tensor randperm(Index count);                                ///< 0 to count - 1, shuffled

inline Tensor rand_like(const Tensor& other) {
  return rand(other.shape(), other.dtype());
}
inline Tensor randn_like(const Tensor& other) {
  return randn(other.shape(), other.dtype());
}

/// A copy of a vector, span or array, as a row-major tensor of the values' own type.
template <class Values>
Tensor tensor(const Values& values, const Shape& shape) {
  using T = std::remove_cvref_t<decltype(*std::begin(values))>;
  using Element = std::conditional_t<std::is_arithmetic_v<T>, T, bool>;  // vector<bool> has proxies
  const Array array = Array::empty(shape, dtype_of<Element>());
  throw_unless(array.numel() == std::ssize(values), "tensor: the shape ", shape, " needs ",
               array.numel(), " values, but there are ", std::size(values));
  std::copy(std::begin(values), std::end(values), array.data<Stored<Element>>());
  return array;
}

template <class Values>
requires(!std::is_arithmetic_v<Values>) Tensor tensor(const Values& values) {
  return tensor(values, {std::ssize(values)});
}

/// From a list: `tensor({1.0, 2.0})` is f32, as in PyTorch, and `tensor({1, 2})` is i64.
template <class T>
requires std::is_arithmetic_v<T> Tensor tensor(std::initializer_list<T> values,
                                               DType dtype = std::min(dtype_of<T>(), DType::f32)) {
  return tensor(values, Shape{std::ssize(values)}).to(dtype);
}

/// A matrix from its rows: `tensor({{1.0, 2.0}, {3.0, 4.0}})`.
template <class T>
Tensor tensor(std::initializer_list<std::initializer_list<T>> rows,
              DType dtype = std::min(dtype_of<T>(), DType::f32)) {
  std::vector<T> values;
  for (const auto& row : rows) {
    throw_unless(row.size() == rows.begin()->size(),
                 "tensor: the rows must be equally long, but they have ", rows.begin()->size(),
                 " and ", row.size(), " values");
    values.insert(values.end(), row);
  }
  return tensor(values, {std::ssize(rows), std::ssize(*rows.begin())}).to(dtype);
}

/// One number, with no axes.
template <class T>
requires std::is_arithmetic_v<T> Tensor tensor(T value,
                                               DType dtype = std::min(dtype_of<T>(), DType::f32)) {
  return Operand(value).tensor().to(dtype);
}

/// A row-major view of the caller's memory, which must outlive it. Nothing is copied, and autograd
/// cannot see writes that bypass the tensor.
template <class Values>
Tensor borrow(Values&& values, const Shape& shape) {
  const std::span view(std::forward<Values>(values));
  using T = typename decltype(view)::element_type;
  static_assert(!std::is_const_v<T>, "a tensor can be written to; copy const values with tensor()");
  static_assert(std::is_same_v<T, Stored<T>>, "no tensor holds this type; copy with tensor()");
  const Array array = Array::borrow(view.data(), shape, dtype_of<T>());
  throw_unless(array.numel() == std::ssize(view), "borrow: the shape ", shape, " needs ",
               array.numel(), " values, but there are ", view.size());
  return array;
}

}  // namespace gradus
