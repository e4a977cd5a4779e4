#include "lab/studies/online_softmax.hpp"

#include "gradus/ops/activations.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/losses.hpp"
#include "gradus/ops/math.hpp"
#include "gradus/ops/matmul.hpp"

namespace gradus::lab {

SoftmaxPoint OnlineSoftmax::origin() const {
  return {zeros({data.sample_shape().product(), classes}, DType::f64),
          zeros({classes}, DType::f64)};
}

Batch OnlineSoftmax::gather(std::span<const Index> rows) const {
  const Batch batch = data.batch(rows, DType::f64);
  return {batch.inputs.to(DType::f64).reshape({std::ssize(rows), -1}), batch.targets};
}

// The gradient is written out, since a round is too short to pay for a graph. With respect to a
// sample's logits, it is the probabilities less 1 at the label.
SoftmaxLoss OnlineSoftmax::cross_entropy(const SoftmaxPoint& point, std::span<const Index> rows,
                                         std::span<const double> shares) const {
  const auto [inputs, labels] = gather(rows);
  const Tensor log_p = log_softmax(linear(inputs, point.weights.transpose(), point.biases), 1);
  const Tensor errors = exp(log_p);
  const std::span<const double> logs = log_p.span<double>();
  const std::span<const Index> label_of = labels.span<Index>();
  double value = 0;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    value -= shares[i] * logs[i * classes + label_of[i]];
    errors.array().data<double>()[i * classes + label_of[i]] -= 1;
  }
  errors *= tensor(shares, {std::ssize(rows), 1});
  return {value, {matmul(inputs.transpose(), errors), errors.sum(0)}};
}

void OnlineSoftmax::add_penalty(const SoftmaxPoint& point, SoftmaxLoss& loss) const {
  loss.value += l2 * square(point.weights).sum().item();
  loss.gradient.weights += 2 * l2 * point.weights;
}

Tensor OnlineSoftmax::loss_with_backward(const SoftmaxPoint& parameters,
                                         std::span<const Index> rows) const {
  const auto [inputs, labels] = gather(rows);
  const Tensor logits = linear(inputs, parameters.weights.transpose(), parameters.biases);
  Tensor loss = gradus::cross_entropy(logits, labels) + l2 * square(parameters.weights).sum();
  loss.backward();
  return loss;
}

Rounds::Rounds(const OnlineSoftmax& problem, std::uint64_t seed)
    : problem_(problem), stream_{seed}, rows_(problem.batch_size) {}

const std::vector<Index>& Rounds::next() {
  const Index size = problem_.data.size();
  for (Index& row : rows_) {
    if (drawn_ % size == 0) {
      order_ = problem_.shuffle ? stream_.branch(drawn_ / size).permutation(size)
                                : arange(size).to_vector<Index>();
    }
    row = order_[drawn_++ % size];
  }
  return rows_;
}

}  // namespace gradus::lab
