#include "gradus/gradus.hpp"
#include "support/catch.hpp"
#include "support/values.hpp"

using namespace gradus;
using namespace gradus::testing;

namespace {

const Shape grey_image{1, 28, 28};
const Shape colour_image{3, 32, 32};

Shape output_shape(const std::string& model, const Shape& sample) {
  const NoGrad no_grad;
  return nn::make(model, sample, 10)(zeros(sample.with_inserted(0, 2))).shape().without(0);
}

}  // namespace

TEST_CASE("each preset has as many parameters as the same network in PyTorch") {
  const std::map<std::string, std::pair<Shape, Index>> expected{
      {"softmax", {grey_image, 7'850}},         {"mlp", {grey_image, 235'146}},
      {"tabular", {grey_image, 235'146}},       {"lenet", {grey_image, 61'706}},
      {"cnn", {grey_image, 421'642}},           {"cnn4", {grey_image, 600'810}},
      {"resnet20", {colour_image, 272'474}},    {"resnet18", {colour_image, 11'173'962}},
      {"resnet50", {colour_image, 23'520'842}}, {"preact-resnet18", {colour_image, 11'172'170}},
      {"vgg11", {colour_image, 9'231'114}},
  };
  CHECK(nn::presets().size() == expected.size());
  for (const auto& [name, figures] : expected) {
    INFO(name);
    const NoGrad no_grad;
    nn::Sequential model = nn::make(name, figures.first, 10);
    CHECK(nn::parameter_count(model) == figures.second);
    CHECK(model(zeros(figures.first.with_inserted(0, 2))).shape() == Shape{2, 10});
  }
}

TEST_CASE("each word gives the shape that PyTorch's layer does") {
  const std::map<std::string, Shape> expected{
      {"linear:5", {4, 9, 5}},
      {"flatten linear", {10}},
      {"conv:6,3", {6, 7, 10}},
      {"conv:6,3,stride=2,padding=1,groups=2", {6, 5, 6}},
      {"conv:6,3,dilation=2", {6, 5, 8}},
      {"maxpool:2", {4, 4, 6}},
      {"avgpool:3,stride=2,padding=1", {4, 5, 6}},
      {"gap", {4}},
      {"flatten", {432}},
      {" batchnorm\tlayernorm\ndropout:0.1  relu tanh sigmoid gelu silu elu leaky-relu ",
       {4, 9, 12}},
      {"block:8,stride=2", {8, 5, 6}},
      {"bottleneck:2", {8, 9, 12}},
      {"preact:4,stride=2", {4, 5, 6}},
  };
  for (const auto& [text, shape] : expected) {
    INFO(text);
    CHECK(output_shape(text, {4, 9, 12}) == shape);
  }
  CHECK(output_shape("conv:6,3 batchnorm maxpool:2 avgpool:2", {4, 20}) == Shape{6, 4});
}

TEST_CASE("keys and shapes are those of PyTorch's Sequential") {
  const TensorMap state =
      nn::make("conv:6,3,groups=2,bias=0 batchnorm relu gap layernorm linear", {4, 8, 8}, 10)
          .state_dict();
  CHECK(keys(state) == Names{"0.weight", "1.bias", "1.num_batches_tracked", "1.running_mean",
                             "1.running_var", "1.weight", "4.bias", "4.weight", "5.bias",
                             "5.weight"});
  CHECK(state.at("0.weight").shape() == Shape{6, 2, 3, 3});
  CHECK(state.at("5.weight").shape() == Shape{10, 6});
  CHECK(state.at("1.num_batches_tracked").dim() == 0);
  CHECK(state.at("1.num_batches_tracked").dtype() == DType::i64);
}

TEST_CASE("a block's parts are named as in torchvision") {
  const auto weights_of = [](const char* word) {
    Names names;
    for (const auto& parameter : nn::make(word, {4, 8, 8}, 10).named_parameters()) {
      if (parameter.first.ends_with(".weight")) {
        names.push_back(parameter.first.substr(2, parameter.first.rfind('.') - 2));
      }
    }
    return join_text(names, " ");
  };
  CHECK(weights_of("block:4") == "conv1 bn1 conv2 bn2");
  CHECK(weights_of("block:4,stride=2") == "conv1 bn1 conv2 bn2 downsample.0 downsample.1");
  CHECK(weights_of("bottleneck:1") == "conv1 bn1 conv2 bn2 conv3 bn3");
  CHECK(weights_of("preact:8") == "bn1 conv1 bn2 conv2 downsample.0");
}

TEST_CASE("a new model is untouched by the search for its sizes") {
  nn::Sequential model = nn::make("batchnorm dropout linear", {3}, 2);
  CHECK(model[0].is_training());
  CHECK(model[1].is_training());
  CHECK(model.state_dict().at("0.num_batches_tracked").item() == 0);
  CHECK(numbers(model.state_dict().at("0.running_var")) == Numbers{1, 1, 1});
  CHECK(model.at<nn::Linear>(2).weight.requires_grad());
}

TEST_CASE("a seed decides the starting weights") {
  const auto weights_from = [](std::uint64_t seed) {
    manual_seed(seed);
    return nn::make("mlp", {4}, 2).state_dict();
  };
  CHECK(identical(weights_from(1), weights_from(1)));
  CHECK_FALSE(identical(weights_from(1), weights_from(2)));
}

TEST_CASE("a wrong model names the word and the cause") {
  const std::map<std::string, std::string> cases{
      {" ", "the model is empty"},
      {"resnet21", "the nearest is 'resnet20'"},
      {"flatten rellu linear", "the nearest is 'relu'"},
      {"conv:8", "kernel"},
      {"conv:8,3,pading=1", "the nearest is 'padding'"},
      {"conv:8,3,groups=3", "3 groups"},
      {"relu conv:8,29", "layer 1 ('conv:8,29', on samples of the shape [1, 28, 28])"},
      {"flatten conv:8,3", "must be an image"},
      {"flatten maxpool:2", "layer 1 ('maxpool:2'"},
      {"dropout:1.5", "[0, 1]"},
      {"relu:2", "takes no options"},
      {"linear:2.5", "whole number"},
      {"flatten linear:9e6", "at most"},
  };
  for (const auto& [text, message] : cases) {
    CHECK_THROWS_WITH(nn::make(text, grey_image, 10), mentions(message));
  }
}
