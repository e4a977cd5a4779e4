#pragma once

#include "gradus/runtime/isa.hpp"

// Runs a loop that a header defines with the widest vectors that the processor has.
namespace gradus::optim::detail {

#if defined(__x86_64__)
// `flatten` inlines the loop, which then takes on the instruction set.
template <class Loop>
[[gnu::target("avx2,fma"), gnu::flatten]] void run_with_avx2(const Loop& loop) {
  loop();
}

template <class Loop>
[[gnu::target("avx512f,avx512dq,avx512vl,avx512bw,fma"), gnu::flatten]] void run_with_avx512(
    const Loop& loop) {
  loop();
}
#endif

template <class Loop>
void run_with_active_isa(const Loop& loop) {
#if defined(__x86_64__)
  const Isa isa = active_isa();
  if (isa == Isa::avx512) {
    return run_with_avx512(loop);
  }
  if (isa == Isa::avx2) {
    return run_with_avx2(loop);
  }
#endif
  loop();
}

}  // namespace gradus::optim::detail
