// Each `derivative` here takes the gradient back through the later layers, and then hands it to the
// plain op's.
#include "ops/fused.hpp"

#include "array/map.hpp"
#include "array/product.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "ops/convolution.hpp"
#include "ops/convolution_kernels.hpp"
#include "ops/dtypes.hpp"
#include "ops/images.hpp"
#include "ops/layout.hpp"
#include "ops/matmul.hpp"
#include "ops/normalization.hpp"
#include "ops/pooling.hpp"

namespace gradus::fused {
namespace {

Tensor through_relu(const Tensor& dy, const Tensor& y) {
  return where(y <= 0, 0, dy);
}

struct LinearRelu {
  static constexpr const char* name = "linear_relu";
  static constexpr Keep keeps = ops::Linear::keeps | Keep::outputs;

  static Array forward(const Array& x, const Array& weight, const Array& bias) {
    return matrix_product(x, transposed(weight), ops::contiguous_if_defined(bias), true);
  }

  static void derivative(Backward& pass) {
    ops::Linear::add_gradients(pass, through_relu(pass.dy(), pass.output()));
  }

  static void fused_derivative(Backward& pass) {
    const Array& dy = pass.dy().array();
    const Tensor y = pass.output();
    ops::Linear::add_gradients(
        pass, map_elements(name, Arithmetic::relu_backward, dy.dtype(), {&dy, &y.array()}));
  }
};

// With a max-pool, the ReLU needs no output kept: a window that it zeroes has no winner.
struct Conv2dAndMore {
  static constexpr const char* name = "conv2d";

  Array forward(const Array& x, const Array& weight, const Array& bias) {
    const ops::Convolved result = ops::convolve(shape, x, weight, bias);
    winners = result.winners;
    return result.y;
  }

  void derivative(Backward& pass) const {
    ops::Conv2d plain{shape};
    plain.shape.relu = plain.shape.pooled = false;
    const kernels::PoolShape pool{shape.images, shape.out_channels, shape.pool};
    plain.add_gradients(pass, shape.pooled ? ops::to_winners(pool, winners, pass.dy())
                                           : through_relu(pass.dy(), pass.output()));
  }

  void fused_derivative(Backward& pass) const {
    ops::add_all_gradients(shape, shape.pooled ? winners : pass.output().array(), pass);
  }

  kernels::ConvShape shape;
  Keep keeps = ops::Conv2d::keeps | (shape.pooled ? Keep::nothing : Keep::outputs);
  Array winners = {};  // noted by forward
};

// Its inputs are batch-norm's, and the residual. Without a residual, the ReLU's mask can be told
// from x, which is cheaper than to keep the output and read it.
struct BatchNormAndMore {
  static constexpr const char* name = "batch_norm";
  static constexpr std::size_t residual_input = 5;

  Array forward(const Array& x, const Array& weight, const Array& bias, const Array& mean,
                const Array& variance, const Array& residual) {
    plain.noted = ops::ChannelScaling(weight, bias, mean, variance, plain.eps);
    plain.noted.relu = rectifies;
    return plain.noted.applied_to(x, residual);
  }

  void derivative(Backward& pass) const {
    Tensor dy = pass.dy();
    if (rectifies) {
      dy = through_relu(
          dy, keeps_output ? pass.output() : plain.noted.applied_to(pass.input(0).array()));
    }
    plain.add_gradients(pass, dy);
    pass.add(residual_input, dy);
  }

  void fused_derivative(Backward& pass) const {
    const Array output = keeps_output ? pass.output().array() : Array();
    pass.add(residual_input, plain.noted.add_gradients(pass, plain.has_batch_statistics, output));
  }

  ops::BatchNorm plain;
  bool rectifies, keeps_output;
  Keep keeps = ops::BatchNorm::keeps | (keeps_output ? Keep::outputs : Keep::nothing);
};

}  // namespace

Tensor linear_relu(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  return ops::apply_to_rows(LinearRelu(), x, weight, bias);
}

Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias, const ConvOptions& options,
              bool rectifies, const std::optional<PoolOptions>& max_pool) {
  kernels::ConvShape shape = ops::checked_conv_shape(x, weight, bias, options);
  shape.relu = rectifies;
  if (max_pool) {
    const Shape sizes = output_shape(shape.images, shape.out_channels, shape.window);
    shape.pooled = true;
    shape.pool = checked_pool_window("max_pool2d", sizes, *max_pool);
  }
  return apply_op(Conv2dAndMore{shape}, {ops::in_order(x, channels_last()), weight, bias});
}

Tensor batch_norm(const Tensor& x, const BatchNormTensors& tensors, const BatchNormOptions& options,
                  const Tensor& residual, bool rectifies) {
  if (residual.defined()) {
    check_same_dtype("batch_norm", x, residual, "residual");
    throw_unless(residual.shape() == x.shape(),
                 "batch_norm: the residual's shape must be the input's, ", x.shape(),
                 ", but it is ", residual.shape());
  }
  const auto [op, images, mean, variance] = ops::prepare_batch_norm(x, tensors, options);
  return apply_op(BatchNormAndMore{op, rectifies, rectifies && residual.defined()},
                  {images, tensors.weight, tensors.bias, mean, variance, residual});
}

}  // namespace gradus::fused
