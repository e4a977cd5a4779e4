// A wrong call gets an error that names the op, the rule broken and the values.
#include "ops/checks.hpp"

namespace gradus::testing {
namespace {

auto names(const std::string& op, const std::string& first, const std::string& second = "") {
  return Catch::Matchers::Predicate<std::string>(
      [=](const std::string& message) {
        return message.starts_with(op + ":") && message.find(first) != std::string::npos &&
               message.find(second) != std::string::npos;
      },
      concat_text("is from ", op, ", with '", first, "' and '", second, "'"));
}

TEST_CASE("shapes that do not broadcast or multiply are both named") {
  const Tensor a = ones({2, 3});
  const Tensor b = ones({4, 5});
  CHECK_THROWS_AS(a + b, Error);
  CHECK_THROWS_WITH(a + b, names("add", "[2, 3]", "[4, 5]"));
  CHECK_THROWS_WITH(a < b, names("compare", "[2, 3]", "[4, 5]"));
  CHECK_THROWS_WITH(where(a > 0, a, b), names("where", "[2, 3]", "[4, 5]"));
  CHECK_THROWS_WITH(a[0] += a, names("+=", "[2, 3]", "[3]"));
  CHECK_THROWS_WITH(matmul(a, b), names("matmul", "[2, 3]", "[4, 5]"));
  CHECK_THROWS_WITH(matmul(ones({2, 1, 3}), ones({4, 3, 1})), names("matmul", "[2", "[4"));
  CHECK_THROWS_WITH(cat({a, b}), names("cat", "[2, 3]", "[4, 5]"));
  CHECK_THROWS_WITH(stack({a, b}), names("stack", "[2, 3]", "[4, 5]"));
  CHECK_THROWS_WITH(linear(a, ones({4, 3}), ones({5})), names("linear", "[4]", "[5]"));
  CHECK_THROWS_WITH(linear(ones({128, 28, 28}), ones({10, 784})),
                    "linear: the input's last size must be 784, but its shape is [128, 28, 28]; "
                    "flatten it first");
}

TEST_CASE("wrong axes and positions are named with the shape") {
  const Tensor x = ones({2, 3});
  CHECK_THROWS_WITH(x.sum(2), names("sum", "2", "[2, 3]"));
  CHECK_THROWS_WITH(x.mean({0, -2}), names("mean", "twice"));
  CHECK_THROWS_WITH(x.std(-3), names("std", "-3", "[2, 3]"));
  CHECK_THROWS_WITH(x.any(2), names("any", "[2, 3]"));
  CHECK_THROWS_WITH(x.all(2), names("all", "[2, 3]"));
  CHECK_THROWS_WITH(zeros({0, 3}).max(0), names("max", "[0, 3]"));
  CHECK_THROWS_WITH(softmax(x, 2), names("softmax", "[2, 3]"));
  CHECK_THROWS_WITH(flip(x, 2), names("flip", "[2, 3]"));
  CHECK_THROWS_WITH(split(x, 1, 2), names("split", "[2, 3]"));
  CHECK_THROWS_WITH(stack({x, x}, 3), names("stack", "3"));
  CHECK_THROWS_WITH(x.reshape({4, -1}), names("reshape", "[2, 3]", "[4, -1]"));
  CHECK_THROWS_WITH(x.reshape({-1, -1}), names("reshape", "[-1, -1]"));
  CHECK_THROWS_WITH(x.permute({0, 0}), names("permute", "[0, 0]", "[2, 3]"));
  CHECK_THROWS_WITH(x.expand({2, 6}), names("expand", "[2, 3]", "[2, 6]"));
  CHECK_THROWS_WITH(x.slice(0, 0, 2, 0), names("slice", "step"));
  CHECK_THROWS_WITH(x[2], names("select", "position 2", "[2, 3]"));
  CHECK_THROWS_WITH(x.item(), names("item", "[2, 3]"));
  CHECK_THROWS_WITH(pad(x, {1}), names("pad", "[2, 3]"));
  CHECK_THROWS_WITH(pad(x, {-2, -2}), names("pad", "[2, 3]"));
  CHECK_THROWS_WITH(index_select(x, 1, tensor({0, 3})), names("index_select", "position 1 is 3"));
  CHECK_THROWS_WITH(gather(x, 1, zeros({3, 1}, DType::i64)), names("gather", "[3, 1]", "[2, 3]"));
  CHECK_THROWS_WITH(embedding(tensor({1, -1}), x), names("embedding", "position 1 is -1"));
}

TEST_CASE("wrong types are named") {
  const Tensor x = ones({2, 2});
  const Tensor whole = ones({2, 2}, DType::i64);
  CHECK_THROWS_WITH(matmul(x, x.to(DType::f64)), names("matmul", "f32", "f64"));
  CHECK_THROWS_WITH(softmax(whole), names("softmax", "i64"));
  CHECK_THROWS_WITH(where(x, x, x), names("where", "bool", "f32"));
  CHECK_THROWS_WITH(whole /= 2, names("/=", "f32", "i64"));
  CHECK_THROWS_WITH(x & x, mentions("bool"));
  CHECK_THROWS_WITH(randn({2}, DType::i64), names("randn", "i64"));
  CHECK_THROWS_WITH(x[0].expand({3, 2}).fill_(0), mentions("expanded"));
}

TEST_CASE("wrong settings are named with their values") {
  CHECK_THROWS_WITH(zeros({2, -1}), mentions("[2, -1]"));
  CHECK_THROWS_WITH(arange(0, 3, 0), names("arange", "step"));
  CHECK_THROWS_WITH(randint(3, 3, {1}), names("randint", "3 and 3"));
  CHECK_THROWS_WITH(dropout(ones({1}), 1.5), names("dropout", "1.5"));
  CHECK_THROWS_WITH(huber_loss(ones({1}), ones({1}), Reduction::mean, 0),
                    names("huber_loss", "delta"));
  CHECK_THROWS_WITH(cat({}), names("cat", "no tensors"));
}

TEST_CASE("convolution and pooling refuse windows that cannot be") {
  const Tensor x = ones({1, 4, 5, 5});
  const Tensor weight = ones({6, 4, 3, 3});
  CHECK_THROWS_WITH(conv2d(x[0], weight), names("conv2d", "[4, 5, 5]"));
  CHECK_THROWS_WITH(conv2d(x, ones({6, 3, 3, 3})), names("conv2d", "3 channels", "[1, 4, 5, 5]"));
  CHECK_THROWS_WITH(conv2d(x, weight, ones({5})), names("conv2d", "[6]", "[5]"));
  CHECK_THROWS_WITH(conv2d(x, weight, {}, {.stride = 0}), names("conv2d", "stride"));
  CHECK_THROWS_WITH(conv2d(x, weight, {}, {.padding = -1}), names("conv2d", "padding", "-1"));
  CHECK_THROWS_WITH(conv2d(x, weight, {}, {.dilation = 3}), names("conv2d", "spans 7"));
  CHECK_THROWS_WITH(conv2d(x, weight, {}, {.groups = 4}), names("conv2d", "4 groups"));
  CHECK_THROWS_WITH(conv1d(x, weight[0]), names("conv1d", "[1, 4, 5, 5]"));
  CHECK_THROWS_WITH(max_pool2d(x, {6}), names("max_pool2d", "spans 6", "[1, 4, 5, 5]"));
  CHECK_THROWS_WITH(avg_pool2d(x, {2, 2, 2}), names("avg_pool2d", "padding"));
  CHECK_THROWS_WITH(adaptive_avg_pool2d(x, 0), names("adaptive_avg_pool2d", "positive"));
  CHECK_THROWS_WITH(layer_norm(x, ones({4}), ones({4})),
                    names("layer_norm", "[4]", "[1, 4, 5, 5]"));
}

TEST_CASE("batch-norm refuses to train on one value a channel, and keeps its statistics") {
  const BatchNormTensors tensors{ones({3}), zeros({3}), zeros({3}), ones({3})};
  for (const Shape& shape : {Shape{1, 3}, Shape{1, 3, 1, 1}}) {
    const Tensor x = full(shape, 5);
    CHECK_THROWS_WITH(batch_norm(x, tensors), names("batch_norm", to_text(shape)));
    CHECK(equal(tensors.running_mean, zeros({3})));
    CHECK(equal(tensors.running_var, ones({3})));
    CHECK(allclose(batch_norm(x, tensors, {.training = false, .eps = 0}), x));
  }
  CHECK_THROWS_WITH(batch_norm(ones({2, 4}), tensors), names("batch_norm", "3 channels", "[2, 4]"));
}

TEST_CASE("element-wise losses never broadcast") {
  const Tensor flat = ones({3});
  const Tensor column = ones({3, 1});
  CHECK_THROWS_WITH(mse_loss(flat, column), names("mse_loss", "[3]", "[3, 1]"));
  CHECK_THROWS_WITH(l1_loss(column, flat), names("l1_loss", "[3]", "[3, 1]"));
  CHECK_THROWS_WITH(huber_loss(flat, column), names("huber_loss", "[3]", "[3, 1]"));
  CHECK_THROWS_WITH(binary_cross_entropy(flat, column),
                    names("binary_cross_entropy", "[3]", "[3, 1]"));
  CHECK_THROWS_WITH(binary_cross_entropy_with_logits(flat, column),
                    names("binary_cross_entropy_with_logits", "[3]", "[3, 1]"));
  CHECK_THROWS_WITH(binary_cross_entropy(tensor({0.5, 1.5, 0.5}), flat),
                    names("binary_cross_entropy", "position 1 is 1.5"));
}

TEST_CASE("a wrong label is named with its position") {
  const Tensor logits = zeros({3, 4});
  for (const double label : {-1.0, 4.0, 0.5}) {
    const Tensor labels = tensor({0.0, 3.0, label}, label == 0.5 ? DType::f32 : DType::i64);
    const std::string culprit = concat_text("position 2 is ", label);
    CHECK_THROWS_WITH(cross_entropy(logits, labels), names("cross_entropy", culprit, "0 to 3"));
    CHECK_THROWS_WITH(cross_entropy(logits, labels, {.label_smoothing = 0.1}),
                      names("cross_entropy", culprit));
    CHECK_THROWS_WITH(nll_loss(logits, labels), names("nll_loss", culprit));
    CHECK_THROWS_WITH(one_hot(labels, 4), names("one_hot", culprit));
  }
  CHECK_THROWS_WITH(cross_entropy(logits, arange(2)), names("cross_entropy", "[3, 4]", "[2]"));
  CHECK_THROWS_WITH(cross_entropy(logits, arange(3), {.weight = ones({3})}),
                    names("cross_entropy", "[4]", "[3]"));
  CHECK_THROWS_WITH(cross_entropy(logits, arange(3), {.label_smoothing = 2}),
                    names("cross_entropy", "label_smoothing"));
}

TEST_CASE("a pair of sizes is refused for the one axis of a sequence") {
  const Tensor x = ones({1, 1, 8});
  const Tensor weight = ones({1, 1, 3});
  CHECK_THROWS_WITH(nn::Conv1d(1, 1, 3, {.padding = {2, 0}}), names("conv1d", "{2, 0}", "pad("));
  CHECK_THROWS_WITH(conv1d(x, weight, {}, {.padding = {0, 2}}), names("conv1d", "padding"));
  CHECK_THROWS_WITH(conv1d(x, weight, {}, {.stride = {2, 1}}), names("conv1d", "stride"));
  CHECK_THROWS_WITH(conv1d(x, weight, {}, {.dilation = {2, 1}}), names("conv1d", "dilation"));
  CHECK_THROWS_WITH(max_pool1d(x, {.kernel = {3, 2}}), names("max_pool1d", "{3, 2}"));
  CHECK_THROWS_WITH(avg_pool1d(x, {.padding = {1, 0}}), names("avg_pool1d", "{1, 0}"));
}

}  // namespace
}  // namespace gradus::testing
