#pragma once

#include "gradus/runtime/index.hpp"
#include "gradus/runtime/isa.hpp"
#include "runtime/resources.hpp"

// A kernel is a job: a struct of sizes and raw pointers, with a member `template <Isa> run()`.
// Its source file is compiled once for each instruction set, and `kernels::run` picks the build.
// One that has `resources` can run in real time.
namespace gradus::kernels {

template <class Job>
void run(const Job& job) {
#if defined(__x86_64__)
  const Isa isa = active_isa();
  if (isa == Isa::avx512) {
    return job.template run<Isa::avx512>();
  }
  if (isa == Isa::avx2) {
    return job.template run<Isa::avx2>();
  }
#endif
  job.template run<Isa::baseline>();
}

}  // namespace gradus::kernels

// Ends a kernel's source file: emits the job's code for the instruction set being compiled.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a template
#define GRADUS_EMIT(Job, T) template void Job<T>::run<Isa::GRADUS_KERNEL_ISA>() const
#define GRADUS_EMIT_FOR_FLOATS(Job) \
  GRADUS_EMIT(Job, float);          \
  GRADUS_EMIT(Job, double)
// NOLINTEND(bugprone-macro-parentheses)
