#include "gradus/nn/language.hpp"

#include <iterator>
#include <sstream>

#include "gradus/ops/create.hpp"
#include "nn/words.hpp"

namespace gradus::nn {
namespace {

using namespace words;

using AddLayer = std::function<void(const Site& site)>;

struct Entry : HelpEntry {
  AddLayer (*parse)(const Spec& spec);
};

template <class Word>
Entry entry(const char* name, const char* summary) {
  Word defaults;
  return {{name, summary, OptionTable(name, defaults).help()}, [](const Spec& spec) -> AddLayer {
            Word word;
            OptionTable(spec.name, word).assign(spec);
            return [word](const Site& site) { word.add(site); };
          }};
}

const std::vector<Entry>& vocabulary() {
  static const std::vector<Entry> entries = {
      entry<LinearWord>("linear", "fully connected, over the last axis"),
      entry<ConvWord>("conv", "convolution of an image or a sequence"),
      entry<PoolWord<MaxPool1d, MaxPool2d>>("maxpool", "the largest value of each window"),
      entry<PoolWord<AvgPool1d, AvgPool2d>>("avgpool", "the mean of each window"),
      entry<Plain<GlobalAvgPool>>("gap", "the mean of each channel"),
      entry<Plain<Flatten>>("flatten", "each sample as one row"),
      entry<NormWord<BatchNorm, 1>>("batchnorm", "normalises each channel over the batch"),
      entry<NormWord<LayerNorm, -1>>("layernorm", "normalises over the last axis"),
      entry<DropoutWord>("dropout", "zeroes random elements in training"),
      entry<Plain<ReLU>>("relu", "max(x, 0)"),
      entry<LeakyReluWord>("leaky-relu", "x, or slope x below zero"),
      entry<EluWord>("elu", "x, or alpha (exp(x) - 1) below zero"),
      entry<Plain<Tanh>>("tanh", "the hyperbolic tangent"),
      entry<Plain<Sigmoid>>("sigmoid", "1 / (1 + exp(-x))"),
      entry<Plain<GELU>>("gelu", "x times the normal distribution function"),
      entry<Plain<SiLU>>("silu", "x sigmoid(x)"),
      entry<BlockWord<BasicBlock>>("block", "residual block of two 3x3 convolutions"),
      entry<BlockWord<Bottleneck>>("bottleneck", "residual block, to 4 times the width"),
      entry<BlockWord<PreActBlock>>("preact", "pre-activation residual block"),
  };
  return entries;
}

AddLayer parse_word(const std::string& word) {
  const Spec spec = Spec::parse(word);
  return find_by_name(vocabulary(), spec.name, "layer").parse(spec);
}

}  // namespace

std::vector<std::string> layer_words(std::string_view text) {
  std::istringstream stream{std::string(text)};
  std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
  throw_unless(!words.empty(),
               "the model is empty; give a preset's name, or layers separated by spaces");
  if (words.size() > 1) {
    return words;
  }
  std::vector<std::string> known;
  for (const Preset& preset : presets()) {
    if (preset.name == words[0]) {
      return layer_words(preset.layers);
    }
    known.push_back(preset.name);
  }
  for (const Entry& layer : vocabulary()) {
    if (layer.name == Spec::parse(words[0]).name) {
      return words;
    }
    known.push_back(layer.name);
  }
  throw_unknown_name("model", words[0], known);
}

void check_words(std::string_view text) {
  for (const std::string& word : layer_words(text)) {
    parse_word(word);
  }
}

Sequential make(std::string_view text, const Shape& sample_shape, Index outputs) {
  throw_unless(!sample_shape.empty() && outputs > 0,
               "make: a model needs inputs and outputs, but the sample's shape is ", sample_shape,
               " and there are ", outputs, " outputs");
  const NoGrad no_grad;
  Sequential model;
  Tensor x = zeros(sample_shape.with_inserted(0, 0));  // an empty batch finds each shape for free
  for (const std::string& word : layer_words(text)) {
    const Index position = model.size();
    try {
      parse_word(word)({model, x.shape(), outputs});
      const EvalMode eval(model[position]);
      x = model[position](x);
    } catch (const Error& error) {
      throw_error("layer ", position, " ('", word, "', on samples of the shape ",
                  x.shape().without(0), "): ", error.what());
    }
  }
  return model;
}

std::vector<HelpEntry> layer_help() {
  return {vocabulary().begin(), vocabulary().end()};
}

}  // namespace gradus::nn
