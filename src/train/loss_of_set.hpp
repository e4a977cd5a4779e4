#pragma once

#include "gradus/train/criterion.hpp"
#include "gradus/train/replicas.hpp"

namespace gradus {

// The loss of a whole data set, from one pass over its batches. A plain mean counts by its batch's
// rows, and a mean with class weights by the weight of its batch's labels.
class LossOfSet {
 public:
  explicit LossOfSet(const Criterion& loss) : loss_(loss) {}  // which must outlive it

  void add(const TensorList& outputs, const TensorList& targets);

  // Over the batches of all replicas, of which the first must have had one.
  double mean(Replicas& replicas) const;

 private:
  struct Mean {
    double sum = 0;
    double weight = 0;
  };

  const Criterion& loss_;
  Mean plain_;
  std::vector<Mean> weighted_;
};

}  // namespace gradus
