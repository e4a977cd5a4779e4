#include "nn/plan_steps.hpp"

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/math.hpp"
#include "kernels/layer_norm.hpp"
#include "kernels/pooling.hpp"
#include "kernels/ready_convolution.hpp"
#include "ops/images.hpp"

namespace gradus::nn::steps {
namespace {

using Places = Plan::Places;

// Anything that is not an image is taken as one that is a single row high.
Shape as_image(const Shape& shape) {
  return shape.size() == 4 ? shape : Shape{1, shape[1], 1, shape.product() / shape[1]};
}

// A layer's options for that image.
template <class Options>
Options on_image(const Shape& shape, const Options& options) {
  return shape.size() == 4 ? options : along_a_row("inference", options);
}

// Filters [outputs, inputs / groups, height, width] that slide over images of the shape `input`.
struct Filters {
  Shape input;
  Tensor weight, bias;
  ConvOptions options = {};
};

// norm(W x + b) = (scale W) x + scale (b - mean) + shift. It is worked out in f64.
Value filter(Plan& plan, Plan::Operands operands, const Filters& filters, Folded folded) {
  const Index outputs = filters.weight.size(0);
  Tensor weight = filters.weight;
  Tensor bias = filters.bias.defined() ? filters.bias : zeros({outputs});
  if (const BatchNorm* norm = folded.norm) {
    const Tensor scale = norm->weight / sqrt(norm->running_var.to(DType::f64) + norm->eps());
    weight = weight * scale.reshape({outputs, 1, 1, 1});
    bias = scale * (bias.to(DType::f64) - norm->running_mean) + norm->bias;
  }
  const auto& [stride, padding, dilation, groups] = filters.options;
  const kernels::ConvShape shape{
      .images = 1,
      .in_channels = filters.input[1],
      .out_channels = outputs,
      .groups = groups,
      .window = checked_window("conv", filters.input, {weight.size(2), weight.size(3)}, stride,
                               padding, dilation),
      .relu = folded.relu};
  const Array weights = weight.array().to(DType::f32).in_order(outputs_last());
  const Array biases = bias.array().to(DType::f32).contiguous();
  kernels::ReadyConvolution<float>* made = nullptr;
  kernels::run(kernels::PrepareConvolution<float>{shape, weights.data<float>(),
                                                  biases.data<float>(), &made});
  const std::shared_ptr<const kernels::ReadyConvolution<float>> ready(made);
  operands.scratch_size = ready->scratch_size();
  return plan.add_step(operands, [ready](const Places& at) { ready->run(at.x, at.y, at.scratch); });
}

Value pool_over(Plan& plan, const Value& x, Pooling kind, const kernels::PoolShape& windows,
                const Shape& shape) {
  Plan::Operands operands{.x = plan.channels_last(x), .shape = shape};
  if (kind == Pooling::average) {
    return plan.add_step(operands, [windows](const Places& at) {
      kernels::run(kernels::AveragePool<float>{windows, false, at.x, at.y});
    });
  }
  operands.scratch_size = shape.product();  // for the winners, which only a backward pass reads
  return plan.add_step(operands, [windows](const Places& at) {
    kernels::run(kernels::MaxPool<float>{windows, false, at.x, at.y, at.scratch});
  });
}

}  // namespace

// A 1x1 convolution, whose pixels are the rows of x.
Value linear(Plan& plan, const Value& x, const Linear& layer, Folded folded) {
  const Index outputs = layer.weight.size(0);
  const Index inputs = layer.weight.size(1);
  return filter(plan, {.x = plan.row_major(x), .shape = x.shape.with(x.shape.size() - 1, outputs)},
                {{1, inputs, 1, x.shape.product() / inputs},
                 layer.weight.reshape({outputs, inputs, 1, 1}),
                 layer.bias},
                folded);
}

Value convolution(Plan& plan, const Value& x, const Convolution& layer, const Shape& shape,
                  Folded folded) {
  return filter(
      plan, {.x = plan.channels_last(x), .shape = shape},
      {as_image(x.shape), layer.weight.dim() == 4 ? layer.weight : layer.weight.unsqueeze(2),
       layer.bias, on_image(x.shape, layer.options)},
      folded);
}

// With no product before it, it is folded into a filter that multiplies each channel by 1.
Value batch_norm(Plan& plan, const Value& x, Folded folded) {
  const Index channels = x.shape[1];
  return filter(plan, {.x = plan.channels_last(x)},
                {as_image(x.shape), ones({channels, 1, 1, 1}), {}, {.groups = channels}}, folded);
}

Value layer_norm(Plan& plan, const Value& x, const LayerNorm& layer) {
  constexpr Index moments = 2;
  return plan.add_step(
      {.x = plan.row_major(x), .scratch_size = moments},
      [size = x.shape.product(), eps = static_cast<float>(layer.eps()),
       weight = layer.weight.to_vector<float>(),
       bias = layer.bias.to_vector<float>()](const Places& at) {
        const Index columns = std::ssize(weight);
        for (Index row = 0; row < size; row += columns) {  // each is one task
          kernels::run(kernels::LayerNorm<float>{1, columns, eps, at.x + row, weight.data(),
                                                 bias.data(), at.y + row, at.scratch});
        }
      });
}

Value pool(Plan& plan, const Value& x, Pooling kind, PoolOptions options, const Shape& shape) {
  options = on_image(x.shape, options);
  const kernels::Window window = checked_pool_window("pool", as_image(x.shape), options);
  return pool_over(plan, x, kind, {1, x.shape[1], window}, shape);
}

Value adaptive_pool(Plan& plan, const Value& x, Pooling kind, const Shape& shape) {
  const Shape result = as_image(shape);
  const kernels::Window window =
      checked_adaptive_window("pool", as_image(x.shape), {result[2], result[3]});
  return pool_over(plan, x, kind, {1, x.shape[1], window, true}, shape);
}

// The kernels take a setting as an array: elu as its operand b, and leaky_relu as c.
Value activation(Plan& plan, const Value& x, Formula formula, double setting) {
  const Index size = x.shape.product();
  const bool has_setting =
      formula == Formula(Function::elu) || formula == Formula(Arithmetic::leaky_relu);
  const std::vector<float> settings(has_setting ? size : 0, static_cast<float>(setting));
  return plan.add_step({.x = x}, [=](const Places& at) {
    if (const auto* function = std::get_if<Function>(&formula)) {
      kernels::run(kernels::ApplyFunction<float>{*function, {size, at.y, at.x, settings.data()}});
    } else {
      kernels::run(kernels::ApplyArithmetic<float>{std::get<Arithmetic>(formula),
                                                   {size, at.y, at.x, at.x, settings.data()}});
    }
  });
}

Value sum(Plan& plan, const Value& a, const Value& b) {
  return plan.add_step({.x = plan.channels_last(a), .other = plan.channels_last(b)},
                       [size = a.shape.product()](const Places& at) {
                         kernels::run(kernels::ApplyArithmetic<float>{
                             Arithmetic::add, {size, at.y, at.x, at.other}});
                       });
}

}  // namespace gradus::nn::steps
