// Takes a few images at a time through a convolution method and the layers fused with it, so that
// what lies between them never leaves the cache. Threads share out the images; when there are too
// few for that, the loops inside the method take the threads instead.
//
// A method is prepared for one pass, and has `forward` and `backward` for up to `images_at_once`
// images. `backward` gathers the weight's gradient in `sums`, in a form of the method's own, which
// `finish_weight_gradient` turns into the real thing.
#include "kernels/convolution.hpp"

#include "kernels/arithmetic.hpp"
#include "kernels/pooling.hpp"
#include "kernels/reduce.hpp"
#include "kernels/simd/depthwise_convolution.hpp"
#include "kernels/simd/widened_convolution.hpp"
#include "kernels/simd/winograd_convolution.hpp"

namespace gradus::kernels {
namespace {

constexpr Isa isa = Isa::GRADUS_KERNEL_ISA;

// The weight gradient is summed over slices of the batch, and then over the slices in order.
Index most_slices(Index weights) {
  if (weights > most_private_weights) {
    return 1;
  }
  return weights > most_private_weights / 8 ? 4 : 16;
}

Index image_cost(const ConvShape& shape) {
  return shape.output_size() * (1 + shape.patch_size() / products_per_cost);
}

Index final_size(const ConvShape& shape) {
  return shape.pooled ? shape.pool.output_pixels() * shape.out_channels : shape.output_size();
}

// How many images the group after this one has.
Index following(const ConvShape& shape, Index first, Index images) {
  return std::min(images, shape.images - first - images);
}

template <class Method, class T>
void forward(const Convolve<T>& job) {
  const ConvShape& shape = job.shape;
  const Method method(shape, job.weight, Pass::forward);
  parallel_chunks(shape.images, method.images_at_once(), image_cost(shape),
                  [&](Index first, Index images) {
                    const T* x = job.x + first * shape.input_size();
                    const Index at = first * final_size(shape);
                    Prefetch ahead;
                    ahead.add(job.y + at, images * final_size(shape));
                    ahead.add(x + images * shape.input_size(),
                              following(shape, first, images) * shape.input_size());
                    if (!shape.pooled) {
                      return method.forward(images, x, job.bias, shape.relu, job.y + at, ahead);
                    }
                    // ReLU and max-pooling commute, and after pooling there is less to rectify.
                    const Scratch<T> unpooled(images * shape.output_size());
                    method.forward(images, x, job.bias, false, unpooled.data(), ahead);
                    const MaxPool<T> pool{{images, shape.out_channels, shape.pool},
                                          shape.relu,
                                          unpooled.data(),
                                          job.y + at,
                                          job.winners + at};
                    pool.template run<isa>();
                  });
}

// The gradient at the convolution's own output: dy, taken back through any fused layers.
template <class T>
const T* ungate(const ConvolveBackward<T>& job, Index first, Index images, T* buffer) {
  const ConvShape& shape = job.shape;
  const Index at = first * final_size(shape);
  if (shape.pooled) {
    const MaxPoolBackward<T> unpool{
        {images, shape.out_channels, shape.pool}, job.gate + at, job.dy + at, buffer};
    unpool.template run<isa>();
  } else if (shape.relu) {
    const Run<T> values{images * shape.output_size(), buffer, job.dy + at, job.gate + at, nullptr};
    ApplyArithmetic<T>{Arithmetic::relu_backward, values}.template run<isa>();
  } else {
    return job.dy + at;
  }
  return buffer;
}

template <class T>
void sum_rows(const T* in, Index rows, Index columns, T* out) {
  Reduce<T>{Fold::sum, 1, rows, columns, in, out}.template run<isa>();
}

template <class Method, class T>
void backward(const ConvolveBackward<T>& job) {
  const ConvShape& shape = job.shape;
  const Method method(shape, job.weight,
                      job.dx != nullptr ? Pass::both_gradients : Pass::weight_gradient);
  const Index step = method.images_at_once();
  const Index steps = pieces_in(shape.images, step);
  const Index sums_size = job.dweight == nullptr ? 0 : method.sums_size();
  const Index slices = std::min(steps, most_slices(sums_size));
  const Index weights = shape.patch_size() * shape.out_channels;
  const Scratch<T> slice_gradients(slices > 1 && sums_size > 0 ? slices * weights : 0);
  const Scratch<T> bias_sums(steps * shape.out_channels);

  parallel_for(slices, 2 * image_cost(shape) * shape.images / slices, [&](Index slice) {
    const Scratch<T> buffer(shape.pooled || shape.relu ? step * shape.output_size() : 0);
    const Scratch<T> sums(sums_size);
    const Index first_step = steps * slice / slices;
    for (Index i = first_step; i < steps * (slice + 1) / slices; ++i) {
      const Index first = i * step;
      const Index images = std::min(step, shape.images - first);
      const Index at = first * shape.input_size();
      const T* dy = ungate(job, first, images, buffer.data());
      T* dx = job.dx == nullptr ? nullptr : job.dx + at;
      Prefetch ahead;
      ahead.add(dx, images * shape.input_size());
      ahead.add(job.x + at + images * shape.input_size(),
                following(shape, first, images) * shape.input_size());
      ahead.add(job.dy + (first + images) * final_size(shape),
                following(shape, first, images) * final_size(shape));
      method.backward(images, job.x + at, dy, dx, job.dweight == nullptr ? nullptr : sums.data(),
                      i > first_step, ahead);
      if (job.dbias != nullptr) {
        sum_rows(dy, images * shape.window.output_pixels(), shape.out_channels,
                 &bias_sums[i * shape.out_channels]);
      }
    }
    if (job.dweight != nullptr) {
      method.finish_weight_gradient(sums.data(),
                                    slices > 1 ? &slice_gradients[slice * weights] : job.dweight);
    }
  });

  if (job.dweight != nullptr && slices > 1) {
    sum_rows(slice_gradients.data(), slices, weights, job.dweight);
  }
  if (job.dbias != nullptr) {
    sum_rows(bias_sums.data(), steps, shape.out_channels, job.dbias);
  }
}

// Calls `body(method's type)` with the first method that suits the shape. The last suits any.
template <class Method, class... Others, class Body>
void with_first_suitable(const ConvShape& shape, const Body& body) {
  if constexpr (sizeof...(Others) > 0) {
    if (!Method::suits(shape)) {
      return with_first_suitable<Others...>(shape, body);
    }
  }
  body.template operator()<Method>();
}

template <class T, class Body>
void with_method(const ConvShape& shape, const Body& body) {
  with_first_suitable<WinogradConvolution<T, 3>, WinogradConvolution<T, 5>, DepthwiseConvolution<T>,
                      WidenedConvolution<T>, DirectConvolution<T>>(shape, body);
}

}  // namespace

template <class T>
template <Isa>
void Convolve<T>::run() const {
  with_method<T>(shape, [&]<class Method>() { forward<Method>(*this); });
}

template <class T>
template <Isa>
void ConvolveBackward<T>::run() const {
  with_method<T>(shape, [&]<class Method>() { backward<Method>(*this); });
}

GRADUS_EMIT_FOR_FLOATS(Convolve);
GRADUS_EMIT_FOR_FLOATS(ConvolveBackward);

}  // namespace gradus::kernels
