#include "array/reduce.hpp"

#include <algorithm>
#include <utility>

#include "array/launch.hpp"

namespace gradus {
namespace {

Array as_arithmetic(const Array& array) {
  return array.to(std::max(array.dtype(), DType::i64));
}

}  // namespace

// Axes that are neighbours in memory are folded together, as [outer, length, inner].
Array fold_to_shape(Fold fold, const Array& array, const Shape& shape) {
  Array folded = fold == Fold::sum ? as_arithmetic(array) : array;
  if (array.numel() == 0) {
    return Array::full(shape, 0, folded.dtype());
  }
  const Index added = array.dim() - shape.size();
  const auto stays = [&](Index axis) { return axis >= added && shape[axis - added] != 1; };
  const Dims order = folded.memory_order();
  Index outer = 1;
  for (Index i = 0; i < order.size(); ++i) {
    Shape smaller = folded.shape();
    Index length = 1;
    for (; i < order.size() && !stays(order[i]); ++i) {
      length *= std::exchange(smaller[order[i]], 1);
    }
    if (length > 1) {
      const Array in = folded.in_order(order);
      folded = Array::empty(smaller, in.dtype(), order);
      with_type(in.dtype(), [&]<class Element>(Element) {
        using T = std::conditional_t<std::is_same_v<Element, bool>, std::uint8_t, Element>;
        launch({&folded}, {&in},
               [=, inner = folded.numel() / outer](Resources resources, T* y, const T* x) {
                 kernels::run(kernels::Reduce<T>{fold, outer, length, inner, x, y, resources});
               });
      });
    }
    outer *= i < order.size() ? smaller[order[i]] : 1;
  }
  return (folded.storage() == array.storage() ? folded.clone() : folded).reshape(shape);
}

Array find_extreme(Fold fold, const Array& matrix) {
  const Array rows = as_arithmetic(matrix).contiguous();
  Array positions = Array::empty({rows.shape()[0]}, DType::i64);
  with_arithmetic_type(rows.dtype(), [&]<class T>(T) {
    launch({&positions}, {&rows},
           [fold, shape = rows.shape()](Resources resources, Index* y, const T* x) {
             kernels::run(kernels::FindExtreme<T>{fold, shape[0], shape[1], x, y, resources});
           });
  });
  return positions;
}

Dims order_with_last(Index axis, Index dim) {
  Dims order = Dims::counting(dim).without(axis);
  order.push_back(axis);
  return order;
}

}  // namespace gradus
