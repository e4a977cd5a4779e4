#pragma once

#include "gradus/optim/optimizer.hpp"
#include "gradus/runtime/random.hpp"

namespace gradus::optim {

// The loss of one step, as a function that can be evaluated again: with the same dropout masks, and
// without moving batch-norm's statistics a second time.
class Objective {
 public:
  // It calls the closure.
  Objective(const Optimizer::Closure& closure, const std::vector<Tensor>& parameters);

  const Tensor& loss() const { return loss_; }

  // The loss at the parameters as they are now. It leaves the gradients there too.
  Tensor again() const;

  // Takes the gradients that the parameters have for those to put back.
  void keep_gradients();
  void put_gradients_back() const;

  // These two leave the weights and the gradients of `some` of the parameters as they are.
  double loss_at(const std::vector<Tensor>& some, const std::vector<Tensor>& weights) const;
  std::vector<Tensor> hessian_times(const std::vector<Tensor>& some,
                                    const std::vector<Tensor>& v) const;

 private:
  const Optimizer::Closure& closure_;
  const std::vector<Tensor>& parameters_;
  RandomState random_;
  Tensor loss_;
  std::vector<Tensor> gradients_;
};

// While it exists, the parameters have other weights. Then they have their own again, to the bit.
class Detour {
 public:
  Detour(const std::vector<Tensor>& parameters, const std::vector<Tensor>& weights);
  ~Detour();
  Detour(const Detour&) = delete;
  Detour& operator=(const Detour&) = delete;

 private:
  const std::vector<Tensor>& parameters_;
  std::vector<Tensor> own_;
};

}  // namespace gradus::optim
