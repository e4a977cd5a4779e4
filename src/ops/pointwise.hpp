#pragma once

#include <functional>
#include <optional>

#include "array/map.hpp"
#include "gradus/autograd/apply.hpp"
#include "ops/dtypes.hpp"

// The two structs behind the ops that work element by element. Each op is a value of one of them.
namespace gradus::ops {

// y = function(x). The derivative dx comes from dy and x, or from dy and y, which the next op
// usually keeps anyway. With neither, the function is made of flat steps.
struct Unary {
  using ChainRule = std::function<Tensor(const Tensor& dy, const Tensor& kept)>;

  Array forward(const Array& x) const;
  Tensor derivative(Backward& pass) const;
  Tensor fused_derivative(Backward& pass) const;

  const char* name;
  Mapping function;
  ChainRule from_input = {};
  ChainRule from_output = {};
  std::optional<Mapping> in_one_pass = {};  // a kernel that does what the chain rule does
  std::optional<double> setting = {};       // the last operand of both kernels
  bool takes_integers = false;              // otherwise they become f32

  Keep keeps =
      (from_input ? Keep::inputs : Keep::nothing) | (from_output ? Keep::outputs : Keep::nothing);
};

Tensor unary(const Tensor& x, Unary&& op);

// The derivative of a flat function: zeros, with the history of dy.
Tensor flat(const Tensor& dy);

// A function of two or three operands that broadcast, computed in `dtype`.
struct Pointwise {
  Array forward(std::span<const Tensor> operands) const;
  void derivative(Backward& pass) const { chain_rule(pass); }

  const char* name;
  Mapping function;
  DType dtype;
  Keep keeps;
  void (*chain_rule)(Backward& pass);
};

// a b c in one pass, in the type of a.
Tensor product_of(const Tensor& a, const Tensor& b, const Operand& c);

// `values` times their `weights`, where a weight of 0 gives 0 even if the value is infinite.
Tensor weigh(const Tensor& weights, const Tensor& values);

}  // namespace gradus::ops
