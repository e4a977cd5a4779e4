#pragma once

#include <optional>
#include <utility>

namespace gradus::ops {

// While one exists, each batch-norm on this thread moves its running statistics by this momentum in
// place of its own, and does not count the batch. 0 holds them, and 1 / n keeps the mean of n.
class StatisticsMomentum {
 public:
  explicit StatisticsMomentum(double momentum) : outer_(std::exchange(imposed(), momentum)) {}
  ~StatisticsMomentum() { imposed() = outer_; }
  StatisticsMomentum(const StatisticsMomentum&) = delete;
  StatisticsMomentum& operator=(const StatisticsMomentum&) = delete;

  static std::optional<double>& imposed() {
    thread_local std::optional<double> momentum;
    return momentum;
  }

 private:
  std::optional<double> outer_;
};

}  // namespace gradus::ops
