#include "gradus/runtime/isa.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "gradus/runtime/error.hpp"

namespace gradus {
namespace {

bool processor_runs(Isa isa) {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (isa == Isa::avx2) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  }
  if (isa == Isa::avx512) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
  }
#endif
  return isa == Isa::baseline;
}

std::atomic<Isa>& chosen_isa() {
  static std::atomic<Isa> isa = available_isas().back();
  return isa;
}

}  // namespace

std::string to_text(Isa isa) {
  if (isa == Isa::baseline) {
    return "baseline";
  }
  return isa == Isa::avx2 ? "avx2" : "avx512";
}

std::vector<Isa> available_isas() {
  const char* setting = std::getenv("GRADUS_ISA");
  const std::string cap = setting == nullptr || *setting == '\0' ? "avx512" : setting;
  std::vector<Isa> available;
  for (const Isa isa : {Isa::baseline, Isa::avx2, Isa::avx512}) {
    if (processor_runs(isa)) {
      available.push_back(isa);
    }
    if (to_text(isa) == cap) {
      return available;
    }
  }
  throw_error("GRADUS_ISA must be baseline, avx2 or avx512, but it is '", cap, "'");
}

Isa active_isa() {
  return chosen_isa().load(std::memory_order_relaxed);
}

void set_isa(Isa isa) {
  const std::vector<Isa> available = available_isas();
  throw_unless(std::count(available.begin(), available.end(), isa) > 0, "set_isa: ", isa,
               " is not available here; the best is ", available.back());
  chosen_isa() = isa;
}

}  // namespace gradus
