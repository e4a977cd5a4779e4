#include "gradus/autograd/gradcheck.hpp"

#include <cmath>
#include <numeric>

#include "gradus/runtime/random.hpp"

namespace gradus {

GradcheckResult gradcheck(const std::function<Tensor(const std::vector<Tensor>&)>& function,
                          const std::vector<Tensor>& inputs, const GradcheckOptions& options) {
  std::vector<Tensor> copies;
  for (const Tensor& input : inputs) {
    const bool floating = is_floating(input.dtype());
    copies.push_back(
        floating ? Tensor(input.array().to(DType::f64).contiguous().clone()).requires_grad_()
                 : input);
  }
  const RandomState random_start = random_state();
  const auto call = [&] {
    random_state() = random_start;
    return function(copies);
  };

  // Unequal weights turn the result into one number, and let no two errors cancel.
  const Tensor result = call();
  std::vector<double> weights(result.numel());
  for (Index i = 0; i < result.numel(); ++i) {
    weights[i] = RandomStream{}.normal(i);
  }
  if (result.requires_grad()) {
    result.backward(Array::borrow(weights.data(), result.shape(), DType::f64));
  }
  const auto weighted_result = [&] {  // with a history, since the function may call `grad`
    const std::vector<double> values = call().to_vector<double>();
    return std::inner_product(values.begin(), values.end(), weights.begin(), 0.0);
  };

  for (std::size_t input = 0; input < copies.size(); ++input) {
    const Tensor& x = copies[input];
    if (!x.requires_grad()) {
      continue;
    }
    const auto gradient =
        x.grad().defined() ? x.grad().to_vector<double>() : std::vector<double>(x.numel());
    for (Index i = 0; i < x.numel(); ++i) {
      double& element = x.array().data<double>()[i];
      const double centre = element;
      element = centre + options.step;
      const double above = weighted_result();
      element = centre - options.step;
      const double slope = (above - weighted_result()) / (2 * options.step);
      element = centre;
      const bool agrees =
          std::abs(slope - gradient[i]) <= options.tolerance * (1 + std::abs(slope));
      if (!agrees) {
        return {false,
                concat_text("gradcheck: at element ", i, " of input ", input, ", backward gives ",
                            gradient[i], " but finite differences give ", slope)};
      }
    }
  }
  return {};
}

}  // namespace gradus
