#pragma once

#include "gradus/optim/value.hpp"

// What a rule does with matrices.
namespace gradus::optim {

Value transpose(const Value& a);
Value matmul(const Value& a, const Value& b);

/// The product of all three. A side that is still a number, as an unused slot is, is left out.
Value between(const Value& left, const Value& a, const Value& right);

/// `matmul`, in little more than half the time, where the result is known to be symmetric.
Value symmetric_matmul(const Value& a, const Value& b);

/// a aᵀ
Value gram(const Value& a);

/// Of the last two axes, as a column and as a row.
Value row_means(const Value& a);
Value column_means(const Value& a);

/// The gap between 1 and the next number of a type.
double rounding_of(DType dtype);

/// The identity, of the size and type of the square matrix `a`.
Value identity(const Value& a);

/// From the largest to the smallest.
Value singular_values(const Value& a);

/// Of a symmetric matrix: as columns, by falling eigenvalue.
Value eigenvectors(const Value& a);

/// (a + eps I)^exponent, of a symmetric matrix with no negative eigenvalue. An eigenvalue that is
/// lost in the rounding of the largest counts as 32 times that rounding.
Value matrix_power(const Value& a, const Value& eps, const Value& exponent);

/// The Q of a square matrix's QR decomposition.
Value orthonormalized(const Value& a);

/// The permutation matrix p for which the entries of `row` p fall.
Value falling_order(const Value& row);

}  // namespace gradus::optim
