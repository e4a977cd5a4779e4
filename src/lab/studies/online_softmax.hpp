#pragma once

#include "gradus/lab/regret.hpp"

namespace gradus::lab {

// Weights [features, classes] and biases [classes] in f64, or a gradient with respect to them.
struct SoftmaxPoint {
  Tensor weights;
  Tensor biases;
};

struct SoftmaxLoss {
  double value = 0;
  SoftmaxPoint gradient;
};

// The losses of a regret study.
struct OnlineSoftmax {
  SoftmaxPoint origin() const;

  // These samples, as f64 inputs [samples, features] and labels.
  Batch gather(std::span<const Index> rows) const;

  // The samples' cross-entropies, each times its share, added up.
  SoftmaxLoss cross_entropy(const SoftmaxPoint& point, std::span<const Index> rows,
                            std::span<const double> shares) const;

  void add_penalty(const SoftmaxPoint& point, SoftmaxLoss& loss) const;

  // A round's whole loss by autograd, for the rules that ask more of it than its gradient.
  Tensor loss_with_backward(const SoftmaxPoint& parameters, std::span<const Index> rows) const;

  Dataset data;
  Index classes;
  double l2;
  Index batch_size;
  bool shuffle;
};

// The rows of one round after another. A round may span the end of one pass and the next's start.
class Rounds {
 public:
  Rounds(const OnlineSoftmax& problem, std::uint64_t seed);

  const std::vector<Index>& next();

 private:
  const OnlineSoftmax& problem_;
  RandomStream stream_;
  Index drawn_ = 0;
  std::vector<Index> order_;  // of this pass
  std::vector<Index> rows_;
};

}  // namespace gradus::lab
