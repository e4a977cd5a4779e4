#pragma once

#include <array>

#include "gradus/array/array.hpp"
#include "gradus/runtime/memory.hpp"

// How `Value` computes. Element-wise operations wait in a list until a result is needed, and then
// all run in one pass over memory, a block at a time. A result that nobody else holds by then never
// leaves the first-level cache.
namespace gradus::optim::detail {

using Parts = pool::Vector<Array>;

// The tensor of a `Value`, or for a rule that sees everything, one for each parameter.
struct Cell {
  Parts parts = {};          // empty while the operation that makes it waits
  bool is_borrowed = false;  // the memory is another's, such as a parameter's, and may change
  Index place = -1;          // in the thread's pass
};

// `factor` times a cell, or with no cell, the number `factor`.
struct Term {
  std::shared_ptr<Cell> cell;
  double factor = 1;
};

inline constexpr std::size_t most_operands = 3;
using Terms = std::array<Term, most_operands>;

// result[i] = operation(factors[0] * operands[0][i], ...) for i below `size`.
struct Block {
  Index size;
  void* result;
  std::array<const void*, most_operands> operands;
  const double* factors;
};

// An operation's loop for each type.
struct Loops {
  void (*f32)(const Block&);
  void (*f64)(const Block&);
};

// Adds an operation to the thread's pass. At least one operand is a tensor.
std::shared_ptr<Cell> defer(Loops loops, const Terms& operands);

// Runs the pass, so that `source` ends in `targets`.
void compute_into(const Parts& targets, Loops copying, const Term& source);

// The sum of the products of two terms. It is the end of a pass.
double sum_of_products(Term a, Term b);

// Runs all that waits.
void finish_pass();

// The arrays, computed now if they were waiting.
const Parts& parts_of(const Cell& cell);

// Arrays of the same shapes, with nothing computed.
const Parts& shapes_of(const Cell& cell);

}  // namespace gradus::optim::detail
