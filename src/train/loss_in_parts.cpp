#include "train/loss_in_parts.hpp"

#include "gradus/ops/join.hpp"
#include "ops/weighted_means.hpp"

namespace gradus {

Tensor LossInParts::of_part(const Tensor& output, const Tensor& targets) {
  if (totals_.empty()) {
    const WeightedMeans means;
    Tensor loss = loss_(output, targets);
    if (means.totals().empty() || targets.size(0) == rows_) {
      return loss;
    }
    weigh_all_labels(output.detach(), targets);
  }
  pool::Vector<double> divisors = totals_;
  for (double& divisor : divisors) {
    divisor *= static_cast<double>(targets.size(0)) / static_cast<double>(rows_);
  }
  const WeightedMeans means(divisors);
  return loss_(output, targets);
}

// Only the loss knows how targets become labels, so it is shown them all. Their weight does not
// depend on the output, so one part's output serves for every run of as many rows.
void LossInParts::weigh_all_labels(const Tensor& output, const Tensor& targets) {
  const auto add_weight_of = [&](const Tensor& some_targets, double times) {
    const WeightedMeans means;
    loss_(output, some_targets);
    totals_.resize(std::max(totals_.size(), means.totals().size()));
    for (std::size_t mean = 0; mean < means.totals().size(); ++mean) {
      totals_[mean] += times * means.totals()[mean];
    }
  };
  const Index rows = targets.size(0);
  const Tensor all = all_targets_().to(targets.dtype());
  const Index left_over = rows_ % rows;
  for (Index first = left_over; first < rows_; first += rows) {
    add_weight_of(all.slice(0, first, first + rows), 1);
  }
  if (left_over > 0) {  // they are filled up with copies of a row, whose weight is taken off again
    const Tensor copies = all.slice(0, 0, 1).expand(targets.shape()).contiguous();
    add_weight_of(cat({all.slice(0, 0, left_over), copies.slice(0, left_over)}), 1);
    add_weight_of(copies, -static_cast<double>(rows - left_over) / static_cast<double>(rows));
  }
}

}  // namespace gradus
