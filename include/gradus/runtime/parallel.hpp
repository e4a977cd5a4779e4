#pragma once

#include "gradus/runtime/index.hpp"

namespace gradus {

/// The most threads that one operation uses. It starts as OpenMP's choice, within any CPU quota.
int get_num_threads();
void set_num_threads(int count);

namespace detail {
using Task = void (*)(const void* body, Index task);
void run_tasks(Index count, Index cost, Task task, const void* body);
}  // namespace detail

/// Calls `body(task)` for each task in [0, count), in any order, with denormals flushed to zero.
/// `cost` is about how many elements one task reads and writes; it keeps small work on one thread.
/// Cut work into tasks by its shape alone, and the result has the same bits at any thread count.
template <class Body>
void parallel_for(Index count, Index cost, const Body& body) {
  const detail::Task call = [](const void* erased, Index task) {
    (*static_cast<const Body*>(erased))(task);
  };
  detail::run_tasks(count, cost, call, &body);
}

/// `parallel_for` over [0, total) in chunks: calls `body(first, count)`, with `count <= chunk`.
/// Here `cost` is that of one item.
template <class Body>
void parallel_chunks(Index total, Index chunk, Index cost, const Body& body) {
  parallel_for(pieces_in(total, chunk), chunk * cost, [&](Index task) {
    const Index first = task * chunk;
    body(first, total - first < chunk ? total - first : chunk);
  });
}

}  // namespace gradus
