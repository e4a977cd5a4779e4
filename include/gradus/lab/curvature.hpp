#pragma once

#include <functional>
#include <vector>

#include "gradus/train/evaluate.hpp"

namespace gradus::lab {

/// The Hessian of a model's mean loss on some samples, in evaluation mode, with respect to the
/// parameters that are not frozen. Vectors are f64, in the order of `optim::parameters_to_vector`.
class Hessian {
 public:
  /// At the weights that the model has now. It must outlive this, and keeps its weights, its
  /// gradients and its mode.
  Hessian(nn::Module& model, const Dataset& data, LossFunction loss = default_loss);

  Index size() const { return weights_.numel(); }

  /// H v, exact but for rounding in the model's type. It throws if that is not finite.
  Tensor times(const Tensor& v);

 private:
  nn::Module& model_;
  LossFunction loss_;
  std::vector<Tensor> parameters_;
  std::vector<Batch> batches_;
  Index samples_;
  Tensor weights_;
};

struct LanczosOptions {
  static constexpr Index most_steps = 200;
  static constexpr Index most_probes = 100;
  static constexpr Index most_values = 1'000'000'000;  ///< kept in memory: steps times size

  Index steps = 30;        ///< products for each probe
  Index probes = 1;        ///< starting vectors of random signs
  std::uint64_t seed = 0;  ///< of the probes; the thread's random numbers are left alone

  /// Throws if they are out of range for a matrix of this size.
  void check(Index size) const;
};

/// An estimate from Lanczos's method.
struct RitzValue {
  double value = 0;
  double weight = 0;    ///< the share of all eigenvalues that it stands for
  double residual = 0;  ///< some eigenvalue is at most this far away
};

/// A symmetric matrix's eigenvalues, by stochastic Lanczos quadrature.
struct Spectrum {
  std::vector<RitzValue> nodes;  ///< from the lowest; their weights add up to 1

  /// These approach the extreme eigenvalues from within.
  const RitzValue& smallest() const { return nodes.front(); }
  const RitzValue& largest() const { return nodes.back(); }

  /// The density of eigenvalues at x, blurred by a Gaussian with the deviation `width`.
  double density(double x, double width) const;
};

/// Of the matrix that `times` multiplies f64 vectors of this size by.
Spectrum estimate_spectrum(const std::function<Tensor(const Tensor&)>& times, Index size,
                           const LanczosOptions& options = {});

inline Spectrum estimate_spectrum(Hessian& hessian, const LanczosOptions& options = {}) {
  return estimate_spectrum([&](const Tensor& v) { return hessian.times(v); }, hessian.size(),
                           options);
}

}  // namespace gradus::lab
