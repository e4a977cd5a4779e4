#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gradus/nn/sequential.hpp"
#include "gradus/runtime/options.hpp"

namespace gradus::nn {

/// A model from a preset's name, or from layers separated by spaces:
///
///     nn::make("conv:32,3,padding=1 relu maxpool:2 flatten linear", {1, 28, 28}, 10)
///
/// Input sizes follow from `sample_shape`, which has no batch axis. A `linear` with no size gets
/// `outputs` units. Each word becomes one child.
Sequential make(std::string_view text, const Shape& sample_shape, Index outputs);

/// The layers that `text` stands for, one word each, with a preset written out.
std::vector<std::string> layer_words(std::string_view text);

/// Throws for an unknown word or a wrong option. Only `make` can tell whether the shapes fit.
void check_words(std::string_view text);

struct Preset {
  std::string name;
  std::string layers;
};

const std::vector<Preset>& presets();

/// Every word of the language.
std::vector<HelpEntry> layer_help();

}  // namespace gradus::nn
