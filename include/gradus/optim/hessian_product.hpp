#pragma once

#include <functional>

#include "gradus/autograd/tensor.hpp"

namespace gradus::optim {

/// H v, exactly. H is the Hessian of `loss` with respect to all the inputs, and `v` and the result
/// have a tensor for each.
std::vector<Tensor> hessian_times(const Tensor& loss, const std::vector<Tensor>& inputs,
                                  const std::vector<Tensor>& v);

/// While one exists, `backward` on this thread adds H v to each input's `grad()`, in place of the
/// gradient. So any code that computes a gradient, even in parts or over several processes, gives
/// such products. Clipping does nothing meanwhile.
class HessianProduct {
 public:
  [[nodiscard]] HessianProduct(std::vector<Tensor> inputs, std::vector<Tensor> v);
  ~HessianProduct();
  HessianProduct(const HessianProduct&) = delete;
  HessianProduct& operator=(const HessianProduct&) = delete;

  static bool is_under_way();

  /// Whether `backward` has been called.
  bool was_used() const { return was_used_; }

 private:
  std::function<void(const Tensor& output, const Tensor& seed)> backward_;
  decltype(backward_)* outer_;
  bool was_used_ = false;
};

}  // namespace gradus::optim
