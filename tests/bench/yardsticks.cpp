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
  throw_unless(slots <= 2, "the plain loop has at most two slots");
  return [size, slots, x = zeros({size}), g = ones({size}), m = zeros({slots > 0 ? size : 0}),
          v = zeros({slots > 1 ? size : 0})] {
    constexpr Index chunk = 1 << 16;
    const auto data = [](const Tensor& tensor) { return tensor.array().data<float>(); };
    parallel_chunks(
        size, chunk, 4,
        [&, x = data(x), g = data(g), m = data(m), v = data(v)](Index first, Index count) {
          const auto loop = [=](auto used) {
#pragma omp simd
            for (Index i = first; i < first + count; ++i) {
              x[i] -= g[i];
              if constexpr (used > 0) {
                m[i] += g[i];
              }
              if constexpr (used > 1) {
                v[i] += g[i];
              }
            }
          };
          optim::detail::run_with_active_isa([&] {
            if (slots == 0) {
              return loop(std::integral_constant<int, 0>());
            }
            return slots == 1 ? loop(std::integral_constant<int, 1>())
                              : loop(std::integral_constant<int, 2>());
          });
        });
  };
}

}  // namespace gradus::bench
