#include "gradus/ops/convolution.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/matmul.hpp"
#include "gradus/ops/normalization.hpp"
#include "gradus/ops/pooling.hpp"
#include "ops/family.hpp"

namespace gradus::testing {
namespace {

// Both in the memory order that the layers keep them in.
Input images(const char* shape) {
  return {shape, Values::normal, 0, {0, 2, 3, 1}};
}
Input filters(const char* shape) {
  return {shape, Values::normal, 0, {2, 3, 1, 0}};
}

void add_products(std::vector<OpCase>& table) {
  Family add(table, {{'m', 2, 5, 64, 1024},
                     {'k', 2, 5, 64, 1024},
                     {'n', 2, 5, 64, 1024},
                     {'b', 2, 3, 4, 64},
                     {'s', 2, 4, 32, 128}});
  const auto product = [](Inputs x) { return matmul(x[0], x[1]); };
  add("matmul", "x[0] @ x[1]", {"m k", "k n"}, product);
  add("matmul/matrix_vector", "x[0] @ x[1]", {"m k", "k"}, product);
  add("matmul/vector_matrix", "x[0] @ x[1]", {"k", "k n"}, product);
  add("matmul/dot", "x[0] @ x[1]", {"mk", "mk"}, product);
  add("matmul/batched", "x[0] @ x[1]", {"b s s", "b s s"}, product);
  add("matmul/broadcast", "x[0] @ x[1]", {"2 1 s s", "b s s"}, product);
  add("matmul/batch_matrix", "x[0] @ x[1]", {"b s s", "s 2s"}, product);
  add("matmul/matrix_batch", "x[0] @ x[1]", {"2s s", "b s s"}, product);
  add("matmul/vector_batch", "x[0] @ x[1]", {"s", "b s s"}, product);
  add("matmul/batch_vector", "x[0] @ x[1]", {"b s s", "s"}, product);
  add("matmul/first_transposed", "x[0].T @ x[1]", {"k m", "k n"},
      [](Inputs x) { return matmul(x[0].transpose(), x[1]); });
  add("matmul/second_transposed", "x[0] @ x[1].T", {"m k", "n k"},
      [](Inputs x) { return matmul(x[0], x[1].transpose()); });
  add("linear", "F.linear(*x)", {"m k", "n k", "n"},
      [](Inputs x) { return linear(x[0], x[1], x[2]); });
  add("linear/no_bias", "F.linear(*x)", {"m k", "n k"},
      [](Inputs x) { return linear(x[0], x[1]); });
  add("linear/one_sample", "F.linear(*x)", {"k", "n k", "n"},
      [](Inputs x) { return linear(x[0], x[1], x[2]); });
  add("linear/sequences", "F.linear(*x)", {"b s s", "2s s", "2s"},
      [](Inputs x) { return linear(x[0], x[1], x[2]); });
}

std::vector<Extent> image_extents() {
  return {{'n', 1, 2, 2, 32},  {'c', 2, 3, 8, 64}, {'o', 2, 3, 8, 64}, {'h', 5, 6, 14, 28},
          {'w', 5, 6, 14, 28}, {'g', 2, 2, 2, 4},  {'i', 2, 2, 4, 16}};
}

void add_convolutions(std::vector<OpCase>& table) {
  Family add(table, image_extents());
  add("conv2d/3x3", "F.conv2d(*x, padding=1)", {images("n c h w"), filters("o c 3 3"), "o"},
      [](Inputs x) { return conv2d(x[0], x[1], x[2], {.padding = 1}); });
  add("conv2d/3x3_unpadded", "F.conv2d(*x)", {images("n c h w"), filters("o c 3 3")},
      [](Inputs x) { return conv2d(x[0], x[1]); });
  add("conv2d/1x1", "F.conv2d(*x)", {images("n c h w"), filters("o c 1 1"), "o"},
      [](Inputs x) { return conv2d(x[0], x[1], x[2]); });
  add("conv2d/1x1_stride", "F.conv2d(*x, stride=2)", {images("n c h w"), filters("o c 1 1")},
      [](Inputs x) { return conv2d(x[0], x[1], {}, {.stride = 2}); });
  add("conv2d/5x5", "F.conv2d(*x, padding=2)", {images("n c h w"), filters("o c 5 5"), "o"},
      [](Inputs x) { return conv2d(x[0], x[1], x[2], {.padding = 2}); });
  add("conv2d/one_channel", "F.conv2d(*x, padding=1)",
      {images("2n 1 h w"), filters("o 1 3 3"), "o"},
      [](Inputs x) { return conv2d(x[0], x[1], x[2], {.padding = 1}); });
  add("conv2d/stride", "F.conv2d(*x, stride=2, padding=1)",
      {images("n c h w"), filters("o c 3 3"), "o"},
      [](Inputs x) { return conv2d(x[0], x[1], x[2], {.stride = 2, .padding = 1}); });
  add("conv2d/dilation", "F.conv2d(*x, padding=2, dilation=2)",
      {images("n c h w"), filters("o c 3 3"), "o"},
      [](Inputs x) { return conv2d(x[0], x[1], x[2], {.padding = 2, .dilation = 2}); });
  add("conv2d/groups", "F.conv2d(*x, padding=1, groups=x[0].size(1) // x[1].size(1))",
      {images("n gi h w"), filters("gi i 3 3"), "gi"}, [](Inputs x) {
        return conv2d(x[0], x[1], x[2], {.padding = 1, .groups = x[0].size(1) / x[1].size(1)});
      });
  add("conv2d/depthwise", "F.conv2d(*x, padding=1, groups=x[0].size(1))",
      {images("n c h w"), filters("c 1 3 3"), "c"},
      [](Inputs x) { return conv2d(x[0], x[1], x[2], {.padding = 1, .groups = x[0].size(1)}); });
  add("conv2d/unequal_sides", "F.conv2d(*x, stride=(1, 2), padding=(0, 2), dilation=(2, 1))",
      {images("n c h w"), filters("o c 2 3"), "o"}, [](Inputs x) {
        return conv2d(x[0], x[1], x[2], {.stride = {1, 2}, .padding = {0, 2}, .dilation = {2, 1}});
      });
  add("conv1d", "F.conv1d(*x, padding=1)", {"n c hw", "o c 3", "o"},
      [](Inputs x) { return conv1d(x[0], x[1], x[2], {.padding = 1}); });
  add("conv1d/options", "F.conv1d(*x, stride=3, padding=2, dilation=2, groups=2)",
      {"n 2c hw", "2o c 4"}, [](Inputs x) {
        return conv1d(x[0], x[1], {}, {.stride = 3, .padding = 2, .dilation = 2, .groups = 2});
      });
}

void add_pools(std::vector<OpCase>& table) {
  Family add(table, image_extents());
  add("max_pool2d", "F.max_pool2d(x[0], 2)", {images("n c h w")},
      [](Inputs x) { return max_pool2d(x[0], {.kernel = 2}); });
  add("max_pool2d/overlapping", "F.max_pool2d(x[0], 3, 2, 1)", {images("n c h w")},
      [](Inputs x) { return max_pool2d(x[0], {.kernel = 3, .stride = 2, .padding = 1}); });
  add("max_pool2d/unequal_sides", "F.max_pool2d(x[0], (3, 2), (1, 2), (0, 1))", {images("n c h w")},
      [](Inputs x) {
        return max_pool2d(x[0], {.kernel = {3, 2}, .stride = {1, 2}, .padding = {0, 1}});
      });
  add("max_pool1d", "F.max_pool1d(x[0], 3, 2, 1)", {"n c hw"},
      [](Inputs x) { return max_pool1d(x[0], {.kernel = 3, .stride = 2, .padding = 1}); });
  add("adaptive_max_pool2d", "F.adaptive_max_pool2d(x[0], (3, 2))", {images("n c h w")},
      [](Inputs x) {
        return adaptive_max_pool2d(x[0], {3, 2});
      });
  add("adaptive_max_pool2d/global", "F.adaptive_max_pool2d(x[0], 1)", {images("n c h w")},
      [](Inputs x) { return adaptive_max_pool2d(x[0], 1); });

  add("avg_pool2d", "F.avg_pool2d(x[0], 2)", {images("n c h w")},
      [](Inputs x) { return avg_pool2d(x[0], {.kernel = 2}); });
  add("avg_pool2d/overlapping", "F.avg_pool2d(x[0], 3, 2, 1)", {images("n c h w")},
      [](Inputs x) { return avg_pool2d(x[0], {.kernel = 3, .stride = 2, .padding = 1}); });
  add("avg_pool2d/unequal_sides", "F.avg_pool2d(x[0], (3, 2), (1, 2), (0, 1))", {images("n c h w")},
      [](Inputs x) {
        return avg_pool2d(x[0], {.kernel = {3, 2}, .stride = {1, 2}, .padding = {0, 1}});
      });
  add("avg_pool1d", "F.avg_pool1d(x[0], 3, 2, 1)", {"n c hw"},
      [](Inputs x) { return avg_pool1d(x[0], {.kernel = 3, .stride = 2, .padding = 1}); });
  add("adaptive_avg_pool2d", "F.adaptive_avg_pool2d(x[0], (3, 2))", {images("n c h w")},
      [](Inputs x) {
        return adaptive_avg_pool2d(x[0], {3, 2});
      });
  add("adaptive_avg_pool2d/global", "F.adaptive_avg_pool2d(x[0], 1)", {images("n c h w")},
      [](Inputs x) { return adaptive_avg_pool2d(x[0], 1); });
}

// The running statistics take no gradient, so they are made here and are no inputs.
void add_batch_norm(Family& add, const std::string& name, const Input& input,
                    const BatchNormOptions& options) {
  const std::string torch =
      concat_text("F.batch_norm(x[0], torch.linspace(-1, 1, len(x[1]), dtype=x[1].dtype), ",
                  "torch.linspace(1, 2, len(x[1]), dtype=x[1].dtype), x[1], x[2], ",
                  options.training ? "True" : "False", ", eps=", options.eps, ")");
  add(name, torch, {input, "c", "c"}, [options](Inputs x) {
    const Tensor mean = linspace(-1, 1, x[1].numel(), x[1].dtype());
    const Tensor variance = linspace(1, 2, x[1].numel(), x[1].dtype());
    return batch_norm(x[0], {x[1], x[2], mean, variance}, options);
  });
}

void add_normalizations(std::vector<OpCase>& table) {
  Family add(table, image_extents());
  add_batch_norm(add, "batch_norm/training", images("n c h w"), {});
  add_batch_norm(add, "batch_norm/evaluation", images("n c h w"), {.training = false});
  add_batch_norm(add, "batch_norm/rows", "nhw c", {.eps = 0.01});
  add_batch_norm(add, "batch_norm/sequences", "n c hw", {});
  add("layer_norm", "F.layer_norm(x[0], x[1].shape, x[1], x[2])", {"nh cw", "cw", "cw"},
      [](Inputs x) { return layer_norm(x[0], x[1], x[2]); });
  add("layer_norm/two_axes", "F.layer_norm(x[0], x[1].shape, x[1], x[2], 0.01)",
      {"n c h w", "h w", "h w"}, [](Inputs x) { return layer_norm(x[0], x[1], x[2], 0.01); });
}

}  // namespace

void add_layer_cases(std::vector<OpCase>& table) {
  add_products(table);
  add_convolutions(table);
  add_pools(table);
  add_normalizations(table);
}

}  // namespace gradus::testing
