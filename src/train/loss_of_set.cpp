#include "train/loss_of_set.hpp"

#include <algorithm>

#include "ops/weighted_means.hpp"

namespace gradus {

void LossOfSet::add(const TensorList& outputs, const TensorList& targets) {
  pool::Vector<double> weights;
  const auto loss_dividing_by = [&](std::span<const double> divisors) {
    const WeightedMeans means(divisors);
    const double loss = loss_(outputs, targets).item();
    weights = means.totals();
    return loss;
  };
  double whole = loss_dividing_by({});
  pool::Vector<double> divisors = weights;
  if (std::count(divisors.begin(), divisors.end(), 0.0) > 0) {  // a mean was 0 / 0
    std::replace(divisors.begin(), divisors.end(), 0.0, 1.0);
    whole = loss_dividing_by(divisors);
  }

  // Doubling a mean's divisor takes half of its term off the loss, which tells what that term is.
  double plain = whole;
  weighted_.resize(std::max(weighted_.size(), divisors.size()));
  for (std::size_t k = 0; k < divisors.size(); ++k) {
    divisors[k] *= 2;
    const double term = 2 * (whole - loss_dividing_by(divisors));
    divisors[k] /= 2;
    weighted_[k].sum += term * divisors[k];
    weighted_[k].weight += weights.at(k);
    plain -= term;
  }
  const auto rows = static_cast<double>(targets[0].size(0));
  plain_.sum += plain * rows;
  plain_.weight += rows;
}

double LossOfSet::mean(Replicas& replicas) const {
  const auto over_all = [&](const Mean& own) {
    const double sum = replicas.sum(own.sum);
    return sum / replicas.sum(own.weight);
  };
  double loss = over_all(plain_);
  const double terms =
      replicas.sum(replicas.is_first() ? static_cast<double>(weighted_.size()) : 0);
  for (std::size_t k = 0; k < static_cast<std::size_t>(terms); ++k) {
    loss += over_all(k < weighted_.size() ? weighted_[k] : Mean());
  }
  return loss;
}

}  // namespace gradus
