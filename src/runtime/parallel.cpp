#include "gradus/runtime/parallel.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "gradus/runtime/error.hpp"
#include "gradus/runtime/memory.hpp"
#include "runtime/cpu_quota.hpp"
#include "runtime/denormals.hpp"

namespace gradus {
namespace {

constexpr int most_threads = 1024;
std::atomic<int> chosen_threads = 0;  // 0 until it is set or first read

void run_serially(Index count, detail::Task task, const void* body) {
  const FlushDenormals flush;
  for (Index i = 0; i < count; ++i) {
    task(body, i);
  }
}

#ifdef _OPENMP

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr double least_cost_for_a_thread = 24e3;  // below this, waking it costs more than it saves
constexpr double cost_that_outlasts_a_wait = 1e9;

// When another process has a core, the team waits a whole time slice for the thread that lost it.
// So after such a wait we work alone for a while, and for longer each time that it happens again.
class Backoff {
 public:
  bool paused(Clock::time_point now) const { return now < resume_; }

  void waited(Clock::duration wait, Clock::time_point now) {
    if (wait > shortest_time_slice) {
      const bool again = now - resume_ < 4 * wait;
      pause_ = std::min<Clock::duration>(again ? 4 * pause_ + wait : wait / 4, longest_pause);
      resume_ = now + pause_;
    }
  }

 private:
  static constexpr auto shortest_time_slice = 700us;
  static constexpr auto longest_pause = 400ms;
  Clock::time_point resume_;
  Clock::duration pause_{};
};

// A thread starts on its own share, whose data its cache saw last time, then helps the others.
struct alignas(pool::alignment) Share {
  std::atomic<Index> next;
  Index end;
};

Index drain(pool::Vector<Share>& shares, std::size_t own, detail::Task task, const void* body) {
  const FlushDenormals flush;
  Index done = 0;
  for (std::size_t turn = 0; turn < shares.size(); ++turn) {
    Share& share = shares[(own + turn) % shares.size()];
    for (Index i = share.next++; i < share.end; i = share.next++) {
      task(body, i);
      ++done;
    }
  }
  return done;
}

// Returns how long the caller waited for the others, beyond the length of one task.
Clock::duration run_in_team(int threads, Index count, detail::Task task, const void* body) {
  pool::Vector<Share> shares(threads);
  for (int i = 0; i < threads; ++i) {
    shares[i].next.store(count * i / threads, std::memory_order_relaxed);
    shares[i].end = count * (i + 1) / threads;
  }
  std::exception_ptr failure;
  Clock::time_point expected_end = Clock::now();
#pragma omp parallel num_threads(threads)
  {
    try {
      const Clock::time_point start = Clock::now();
      const Index done = drain(shares, omp_get_thread_num(), task, body);
      if (omp_get_thread_num() == 0) {
        const Clock::duration busy = Clock::now() - start;
        expected_end += busy + busy / std::max<Index>(done, 1);
      }
    } catch (...) {
#pragma omp critical(gradus_failure)
      failure = std::current_exception();
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
  return Clock::now() - expected_end;
}

// OpenMP's threads do not survive a fork, and a child that waited for them would hang.
const pid_t original_process = getpid();

int default_threads() {
  const double cores = std::min<double>(std::ceil(cpu_quota()), most_threads);
  return std::min(omp_get_max_threads(), static_cast<int>(cores));
}

#else

int default_threads() {
  return 1;
}

#endif

}  // namespace

int get_num_threads() {
  if (chosen_threads == 0) {
    chosen_threads = default_threads();
  }
  return chosen_threads;
}

void set_num_threads(int count) {
  throw_unless(count >= 1 && count <= most_threads, "set_num_threads: the count must be from 1 to ",
               most_threads, ", but it is ", count);
  chosen_threads = count;
}

void detail::run_tasks(Index count, [[maybe_unused]] Index cost, Task task, const void* body) {
#ifdef _OPENMP
  const double total = static_cast<double>(count) * static_cast<double>(cost);
  const double useful = std::min(static_cast<double>(count), total / least_cost_for_a_thread);
  if (useful >= 2 && get_num_threads() > 1 && omp_in_parallel() == 0) {
    thread_local Backoff backoff;
    const bool worthwhile = total > cost_that_outlasts_a_wait || !backoff.paused(Clock::now());
    if (worthwhile && getpid() == original_process) {
      // The whole team, always: OpenMP ends and restarts threads when the team's size changes.
      const Clock::duration wait = run_in_team(get_num_threads(), count, task, body);
      backoff.waited(wait, Clock::now());
      return;
    }
  }
#endif
  run_serially(count, task, body);
}

}  // namespace gradus
