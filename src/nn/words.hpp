#pragma once

#include "gradus/nn/layers.hpp"
#include "gradus/nn/residual.hpp"
#include "gradus/nn/stateless.hpp"
#include "gradus/runtime/options.hpp"

// The words of the model language. Each declares its options, and adds its layer to a model.
namespace gradus::nn::words {

// What a word is applied to.
struct Site {
  Sequential& model;
  Shape input;  // with a batch axis
  Index outputs;

  bool is_sequence() const { return input.size() == 3; }

  Index channels() const {
    throw_unless(
        input.size() == 3 || input.size() == 4,
        "the input must be an image [channels, height, width] or a sequence [channels, length]");
    return input[1];
  }
};

inline constexpr OptionRange size{.low = 1, .high = 1e7};
inline constexpr OptionRange size_or_zero{.high = 1e7};

template <class Layer>
struct Plain {
  void declare(OptionTable& /*option*/) {}
  void add(const Site& site) const { site.model.add(Layer()); }
};

struct LinearWord {
  Index units = 0;
  bool bias = true;

  void declare(OptionTable& option) {
    option("units", units, size_or_zero, "outputs; 0 for as many as the task has");
    option("bias", bias, "whether to add a bias");
  }
  void add(const Site& site) const {
    site.model.add(Linear(site.input.back(), units == 0 ? site.outputs : units, bias));
  }
};

struct ConvWord {
  Index channels = 0, kernel = 0, stride = 1, padding = 0, dilation = 1, groups = 1;
  bool bias = true;

  void declare(OptionTable& option) {
    option("channels", channels, size, "output channels");
    option("kernel", kernel, size, "the kernel's side");
    option("stride", stride, size, "the step between windows");
    option("padding", padding, size_or_zero, "zeros on each side");
    option("dilation", dilation, size, "the step between taps");
    option("groups", groups, size, "independent groups of channels");
    option("bias", bias, "whether to add a bias");
  }
  void add(const Site& site) const {
    const ConvLayerOptions options{stride, padding, dilation, groups, bias};
    if (site.is_sequence()) {
      site.model.add(Conv1d(site.channels(), channels, kernel, options));
    } else {
      site.model.add(Conv2d(site.channels(), channels, kernel, options));
    }
  }
};

template <class ForSequences, class ForImages>
struct PoolWord {
  Index kernel = 0, stride = 0, padding = 0;

  void declare(OptionTable& option) {
    option("kernel", kernel, size, "the window's side");
    option("stride", stride, size_or_zero, "the step between windows; 0 for their side");
    option("padding", padding, size_or_zero, "positions added on each side");
  }
  void add(const Site& site) const {
    if (site.is_sequence()) {
      site.model.add(ForSequences(kernel, stride, padding));
    } else {
      site.model.add(ForImages(kernel, stride, padding));
    }
  }
};

template <class Layer, Index Axis>
struct NormWord {
  void declare(OptionTable& /*option*/) {}
  void add(const Site& site) const {
    site.model.add(Layer(site.input[resolve_axis("norm", Axis, site.input)]));
  }
};

struct DropoutWord {
  double p = 0.5;

  void declare(OptionTable& option) { option("p", p, range::zero_to_one, "the share dropped"); }
  void add(const Site& site) const { site.model.add(Dropout(p)); }
};

struct LeakyReluWord {
  double slope = 0.01;

  void declare(OptionTable& option) {
    option("slope", slope, range::non_negative, "the slope below zero");
  }
  void add(const Site& site) const { site.model.add(LeakyReLU(slope)); }
};

struct EluWord {
  double alpha = 1;

  void declare(OptionTable& option) {
    option("alpha", alpha, range::non_negative, "how far below zero it levels off");
  }
  void add(const Site& site) const { site.model.add(ELU(alpha)); }
};

template <class Block>
struct BlockWord {
  Index width = 0, stride = 1;

  void declare(OptionTable& option) {
    option("width", width, size, "channels of the 3x3 convolutions");
    option("stride", stride, size, "2 halves the image");
  }
  void add(const Site& site) const { site.model.add(Block(site.channels(), width, stride)); }
};

}  // namespace gradus::nn::words
