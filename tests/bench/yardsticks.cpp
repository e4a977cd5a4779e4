#include <array>

#include "bench/workloads.hpp"
#include "gradus/gradus.hpp"

namespace gradus::bench {
namespace {

using Floats4 [[gnu::vector_size(16)]] = float;
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;

// Enough independent sums to keep every multiplier busy, and few enough to stay in registers.
template <class Vector>
void run_chains(double operations) {
  constexpr int chains = 12;
  constexpr int operations_per_round = chains * 2 * sizeof(Vector) / sizeof(float);
  volatile float opaque = 0.5;
  const Vector factor = Vector{} + opaque;
  Vector sums[chains];
  for (Vector& sum : sums) {
    sum = Vector{} + opaque;
  }
  for (auto rounds = static_cast<Index>(operations / operations_per_round); rounds > 0; --rounds) {
#pragma GCC unroll 12
    for (Vector& sum : sums) {
      sum = sum * factor + factor;
    }
  }
#pragma GCC unroll 12
  for (const Vector& sum : sums) {
    opaque = sum[0] + sum[sizeof(Vector) / sizeof(float) - 1];
  }
}

}  // namespace

Work multiply_adds(double gigaflop) {
  return [gigaflop] {
    const double share = 1e9 * gigaflop / get_num_threads();
    parallel_for(get_num_threads(), static_cast<Index>(share), [&](Index /*thread*/) {
      optim::detail::run_with_active_isa([&] {
        if (active_isa() == Isa::avx512) {
          return run_chains<Floats16>(share);
        }
        return active_isa() == Isa::avx2 ? run_chains<Floats8>(share) : run_chains<Floats4>(share);
      });
    });
  };
}

Work plain_loop(Index size, Index slots) {
  constexpr Index most_slots = 4;
  throw_unless(slots <= most_slots, "the plain loop has at most ", most_slots, " slots");
  return [size, slots, arrays = zeros({1 + slots, size}), g = ones({size})] {
    constexpr Index chunk = 1 << 16;
    parallel_chunks(
        size, chunk, 4,
        [&, x = arrays.array().data<float>(), g = g.array().data<float>()](Index first,
                                                                           Index count) {
          const auto loop = [=]<Index... Row>(std::integer_sequence<Index, Row...>) {
#pragma omp simd
            for (Index i = first; i < first + count; ++i) {
              const float gradient = g[i];
              ((x[Row * size + i] += gradient), ...);
            }
          };
          optim::detail::run_with_active_isa([&] {
            [&]<Index... Used>(std::integer_sequence<Index, Used...>) {
              ((slots == Used ? loop(std::make_integer_sequence<Index, 1 + Used>()) : void()), ...);
            }
            (std::make_integer_sequence<Index, 1 + most_slots>());
          });
        });
  };
}

}  // namespace gradus::bench
