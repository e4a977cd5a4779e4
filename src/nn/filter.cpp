#include "nn/filter.hpp"

#include "array/launch.hpp"
#include "array/reduce.hpp"
#include "ops/images.hpp"

namespace gradus::nn {

Filter::Filter(const kernels::ConvShape& sizes, const Tensor& weight, const Tensor& bias,
               const Shape& result_shape)
    : shape(sizes), result(result_shape) {
  const Array weights = weight.array().to(DType::f32).in_order(outputs_last());
  const Array biases = bias.array().to(DType::f32).contiguous();
  kernels::ConvShape one_image = shape;
  one_image.images = 1;
  kernels::ReadyConvolution<float>* made = nullptr;
  kernels::run(kernels::PrepareConvolution<float>{one_image, weights.data<float>(),
                                                  biases.data<float>(), &made});
  ready.reset(made);
}

Array Filter::forward(const Array& input) const {
  const Dims order = order_with_last(1, input.dim());
  const Array x = input.to(DType::f32).in_order(order);
  const Array y = Array::empty(result, DType::f32, order);
  launch(
      {&y}, {&x},
      [kernel = ready.get(), scratch_size = ready->scratch_size(), images = shape.images,
       in = shape.input_size(),
       out = shape.output_size()](Resources resources, float* y, const float* x) {
        if (images == 1 && scratch_size == 0) {  // as in a small network, where nanoseconds count
          return kernel->run(x, y, nullptr);
        }
        const WorkingMemory scratch(scratch_size * sizeof(float), resources);
        for (Index image = 0; image < images; ++image) {
          kernel->run(x + image * in, y + image * out, scratch.data<float>());
        }
      });
  return y.to(input.dtype());
}

}  // namespace gradus::nn
