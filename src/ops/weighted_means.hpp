#pragma once

#include <span>

#include "gradus/autograd/tensor.hpp"
#include "gradus/runtime/memory.hpp"

namespace gradus {

// A mean with class weights divides by its labels' total weight, which one part of a batch does
// not know. While one of these exists, it notes the total of each such mean on the calling thread,
// and has the k-th of them divide by `divisors[k]` instead, if that is given.
class WeightedMeans {
 public:
  explicit WeightedMeans(std::span<const double> divisors = {});
  ~WeightedMeans();
  WeightedMeans(const WeightedMeans&) = delete;
  WeightedMeans& operator=(const WeightedMeans&) = delete;

  const pool::Vector<double>& totals() const { return totals_; }

  // For the loss: what to divide by, if its own labels weigh `total`.
  static Tensor divisor_for(const Tensor& total);

 private:
  std::span<const double> divisors_;
  pool::Vector<double> totals_;
  WeightedMeans* outer_;
};

}  // namespace gradus
