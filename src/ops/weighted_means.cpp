#include "ops/weighted_means.hpp"

#include <utility>

namespace gradus {
namespace {

thread_local WeightedMeans* innermost = nullptr;

}  // namespace

WeightedMeans::WeightedMeans(std::span<const double> divisors)
    : divisors_(divisors), outer_(std::exchange(innermost, this)) {}

WeightedMeans::~WeightedMeans() {
  innermost = outer_;
}

Tensor WeightedMeans::divisor_for(const Tensor& total) {
  if (innermost == nullptr) {
    return total;
  }
  const std::size_t mean = innermost->totals_.size();
  innermost->totals_.push_back(total.item());
  if (mean >= innermost->divisors_.size()) {
    return total;
  }
  return Array::full({}, innermost->divisors_[mean], total.dtype());
}

}  // namespace gradus
