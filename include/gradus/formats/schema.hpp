#pragma once

#include <string>
#include <vector>

#include "gradus/array/dims.hpp"

namespace gradus {

/// The model sees (x - mean) / deviation in place of x.
struct Scale {
  double mean = 0;
  double deviation = 1;

  double apply(double value) const { return (value - mean) / deviation; }
  double undo(double scaled) const { return scaled * deviation + mean; }
  bool operator==(const Scale&) const = default;
};

/// The values of a 16-bit picture that become the bytes 0 and 255.
struct PixelRange {
  int black = 0;
  int white = 65535;

  bool operator==(const PixelRange&) const = default;
};

/// How one column of a table becomes inputs.
struct Feature {
  std::string name;
  Scale scale = {};  ///< for numbers; a missing one becomes the mean

  /// For text: each of these has an input, and a last one stands for any other value. "" is the
  /// category of the missing cells.
  std::vector<std::string> categories = {};

  std::string unit = {};  ///< that the numbers were written with, such as "kg"

  bool is_text() const { return !categories.empty(); }
  Index width() const { return std::ssize(categories) + 1; }
  bool operator==(const Feature&) const = default;
};

/// What a model's inputs and outputs mean. It is stored with the weights, so that new data can be
/// prepared just as the training rows were.
struct Schema {
  std::vector<std::string> class_names = {};  ///< in the order of the outputs; none for regression
  Shape sample_shape = {};
  bool pixels = false;  ///< whether the inputs are bytes, to be divided by 255

  // For tables only.

  std::vector<Feature> features = {};
  std::string target = {};
  Scale target_scale = {};                ///< for regression
  std::vector<std::string> columns = {};  ///< all that the training file had, in order
  bool named = true;                      ///< whether a header gave those names
  bool match_case = false;                ///< whether "a" and "A" are two values

  PixelRange pixel_range = {};  ///< for folders of images only

  bool is_regression() const { return class_names.empty(); }
  Index outputs() const { return is_regression() ? 1 : std::ssize(class_names); }
};

}  // namespace gradus
