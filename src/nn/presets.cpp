#include "gradus/nn/language.hpp"

namespace gradus::nn {
namespace {

// Stages of residual blocks. Each stage after the first halves the image and doubles the width.
std::string stages(const char* block, Index width, std::initializer_list<Index> depths) {
  std::string text;
  for (const Index depth : depths) {
    for (Index i = 0; i < depth; ++i) {
      text += concat_text(block, ":", width, i == 0 && !text.empty() ? ",stride=2 " : " ");
    }
    width *= 2;
  }
  return text;
}

std::string stem(Index width) {
  return concat_text("conv:", width, ",3,padding=1,bias=0 ");
}

std::string vgg(std::initializer_list<std::initializer_list<Index>> stage_widths) {
  std::string text;
  for (const auto& widths : stage_widths) {
    for (const Index width : widths) {
      text += concat_text("conv:", width, ",3,padding=1 batchnorm relu ");
    }
    text += "maxpool:2 ";
  }
  return text + "flatten linear";
}

}  // namespace

const std::vector<Preset>& presets() {
  static const std::vector<Preset> all = {
      {"softmax", "flatten linear"},
      {"mlp", "flatten linear:256 relu linear:128 relu linear"},
      {"tabular", "flatten linear:256 relu dropout:0.2 linear:128 relu dropout:0.2 linear"},
      {"lenet",
       "conv:6,5,padding=2 relu maxpool:2 conv:16,5 relu maxpool:2 flatten linear:120 relu "
       "linear:84 relu linear"},
      {"cnn",
       "conv:32,3,padding=1 relu maxpool:2 conv:64,3,padding=1 relu maxpool:2 flatten linear:128 "
       "relu linear"},
      {"cnn4",
       "conv:32,3 relu conv:32,3 relu maxpool:2 dropout:0.25 flatten linear:128 relu dropout:0.5 "
       "linear"},
      {"resnet20", stem(16) + "batchnorm relu " + stages("block", 16, {3, 3, 3}) + "gap linear"},
      {"resnet18", stem(64) + "batchnorm relu " + stages("block", 64, {2, 2, 2, 2}) + "gap linear"},
      {"resnet50",
       stem(64) + "batchnorm relu " + stages("bottleneck", 64, {3, 4, 6, 3}) + "gap linear"},
      {"preact-resnet18",
       stem(64) + stages("preact", 64, {2, 2, 2, 2}) + "batchnorm relu gap linear"},
      {"vgg11", vgg({{64}, {128}, {256, 256}, {512, 512}, {512, 512}})},
  };
  return all;
}

}  // namespace gradus::nn
