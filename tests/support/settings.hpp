#pragma once

#include "gradus/runtime/isa.hpp"
#include "gradus/runtime/parallel.hpp"

namespace gradus::testing {

// Each changes a setting of the whole process for as long as it exists.

class UseIsa {
 public:
  explicit UseIsa(Isa isa) { set_isa(isa); }
  ~UseIsa() { set_isa(before_); }
  UseIsa(const UseIsa&) = delete;
  UseIsa& operator=(const UseIsa&) = delete;

 private:
  Isa before_ = active_isa();
};

class UseThreads {
 public:
  explicit UseThreads(int count) { set_num_threads(count); }
  ~UseThreads() { set_num_threads(before_); }
  UseThreads(const UseThreads&) = delete;
  UseThreads& operator=(const UseThreads&) = delete;

 private:
  int before_ = get_num_threads();
};

}  // namespace gradus::testing
