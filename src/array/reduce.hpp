#pragma once

#include "gradus/array/array.hpp"
#include "kernels/reduce.hpp"

namespace gradus {

using kernels::Fold;

// Folds away every axis on which `shape` has size 1, or which it lacks at the front: the reverse
// of broadcasting. Integers are summed as i64. An empty axis folds to 0.
Array fold_to_shape(Fold fold, const Array& array, const Shape& shape);

// Where the largest (or smallest) value in each row of a matrix is.
Array find_extreme(Fold fold, const Array& matrix);

// The memory order in which `axis` is the fastest, and the others are row-major.
Dims order_with_last(Index axis, Index dim);

}  // namespace gradus
