#include "train/loss_in_parts.hpp"

#include "gradus/ops/join.hpp"
#include "ops/weighted_means.hpp"

namespace gradus {

TensorList slice_rows(TensorList tensors, Index first, Index end) {
  for (Tensor& one : tensors) {
    one = one.slice(0, first, end);
  }
  return tensors;
}

Tensor LossInParts::of_part(const TensorList& outputs, const TensorList& targets) {
  const Index rows = targets[0].size(0);
  if (rows == rows_) {
    return loss_(outputs, targets);
  }
  if (totals_.empty()) {
    const WeightedMeans means;
    Tensor loss = loss_(outputs, targets);
    if (means.totals().empty()) {
      return loss;
    }
    weigh_all_labels(outputs, rows);
  }
  pool::Vector<double> divisors = totals_;
  for (double& divisor : divisors) {
    divisor *= static_cast<double>(rows) / static_cast<double>(rows_);
  }
  const WeightedMeans means(divisors);
  return loss_(outputs, targets);
}

// Only the loss knows how targets become labels, so it is shown them all. Their weight does not
// depend on the output, so one part's output serves for every run of as many rows.
void LossInParts::weigh_all_labels(TensorList outputs, Index rows) {
  for (Tensor& output : outputs) {
    output = output.detach();
  }
  const auto add_weight_of = [&](const TensorList& some_targets, double times) {
    const WeightedMeans means;
    loss_(outputs, some_targets);
    totals_.resize(std::max(totals_.size(), means.totals().size()));
    for (std::size_t mean = 0; mean < means.totals().size(); ++mean) {
      totals_[mean] += times * means.totals()[mean];
    }
  };
  const TensorList all = all_targets_();
  const Index left_over = rows_ % rows;
  for (Index first = left_over; first < rows_; first += rows) {
    add_weight_of(slice_rows(all, first, first + rows), 1);
  }
  if (left_over > 0) {  // they are filled up with copies of a row, whose weight is taken off again
    TensorList copies;
    TensorList filled;
    for (const Tensor& target : all) {
      copies.push_back(target.slice(0, 0, 1).expand(target.shape().with(0, rows)).contiguous());
      filled.push_back(cat({target.slice(0, 0, left_over), copies.back().slice(0, left_over)}));
    }
    add_weight_of(filled, 1);
    add_weight_of(copies, -static_cast<double>(rows - left_over) / static_cast<double>(rows));
  }
}

}  // namespace gradus
