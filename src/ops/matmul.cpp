#include "gradus/ops/matmul.hpp"

#include "array/product.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "ops/dtypes.hpp"
#include "ops/layout.hpp"
#include "ops/matmul.hpp"

namespace gradus {
namespace ops {
namespace {

// a b, laid out like `model`, so that a weight's gradient needs no copy.
Tensor product_like(const Tensor& model, const Tensor& a, const Tensor& b) {
  const Strides& strides = model.strides();
  return apply_op(Matmul{strides.back() != 1 && strides[model.dim() - 2] == 1}, {a, b});
}

}  // namespace

// y = x Wᵀ + b
Array Linear::forward(const Array& x, const Array& weight, const Array& bias) {
  return matrix_product(x, transposed(weight), contiguous_if_defined(bias));
}

// dx = dy W,   dW = dyᵀ x,   db = the sum of dy's rows
void Linear::add_gradients(Backward& pass, const Tensor& dy) {
  const Tensor& x = pass.input(0);
  const Tensor& weight = pass.input(1);
  if (pass.needs(0)) {
    pass.add(0, apply_op(Matmul(), {dy, weight}));
  }
  if (pass.needs(1)) {
    pass.add(1, product_like(weight, dy.transpose(), x));
  }
  pass.add(2, dy);  // `add` sums it, since the bias was broadcast along the rows
}

// y = a b
Array Matmul::forward(const Array& a, const Array& b) const {
  return column_major ? transposed(matrix_product(transposed(b), transposed(a)))
                      : matrix_product(a, b);
}

// da = dy bᵀ,   db = aᵀ dy
void Matmul::derivative(Backward& pass) {
  const Tensor& a = pass.input(0);
  const Tensor& b = pass.input(1);
  if (pass.needs(0)) {
    pass.add(0, product_like(a, pass.dy(), b.transpose()));
  }
  if (pass.needs(1)) {
    pass.add(1, product_like(b, a.transpose(), pass.dy()));
  }
}

void check_linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  check_same_dtype("linear", x, weight, "weight");
  check_same_dtype("linear", x, bias, "bias");
  throw_unless(weight.dim() == 2, "linear: the weight must be [out, in], but its shape is ",
               weight.shape());
  const Index outputs = weight.shape()[0];
  const Index features = weight.shape()[1];
  throw_unless(x.dim() > 0 && x.shape().back() == features,
               "linear: the input's last size must be ", features, ", but its shape is ", x.shape(),
               x.dim() > 2 ? "; flatten it first" : "");
  if (bias.defined()) {
    throw_unless(bias.shape() == Shape{outputs}, "linear: the bias must be [", outputs,
                 "], but its shape is ", bias.shape());
  }
}

}  // namespace ops

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  return ops::apply_to_rows(ops::Linear(), x, weight, bias);
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  check_same_dtype("matmul", a, b, "second input");
  const bool fits = a.dim() > 0 && b.dim() > 0 && a.size(-1) == b.size(b.dim() == 1 ? 0 : -2);
  throw_unless(
      fits, "matmul: the first input's columns must match the second's rows, but the shapes are ",
      a.shape(), " and ", b.shape());
  if (a.dim() == 1 && b.dim() == 1) {
    return (a * b).sum();
  }
  if (b.dim() == 1) {
    return matmul(a, b.unsqueeze(1)).squeeze(-1);
  }
  if (b.dim() == 2 && a.dim() != 2) {  // one tall product beats many short ones
    const Tensor rows = a.reshape({a.shape().without(a.dim() - 1).product(), a.size(-1)});
    return matmul(rows, b).reshape(a.shape().with(a.dim() - 1, b.size(1)));
  }
  if (a.dim() == 1) {
    return matmul(a.unsqueeze(0), b).squeeze(-2);
  }
  return apply_op(ops::Matmul(), {a, b});
}

}  // namespace gradus
