#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gradus/array/dims.hpp"

namespace gradus {

/// The model sees (x - mean) / deviation in place of x. A column that never varied has an infinite
/// deviation, and so is always 0.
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

/// How one column of a table, or one part of a column of dates, becomes inputs.
struct Feature {
  std::string name;
  Scale scale = {};  ///< for numbers; a missing one becomes the mean

  /// For text: each of these has an input, and a last one stands for any other value. "" is the
  /// category of the missing cells.
  std::vector<std::string> categories = {};

  std::string unit = {};  ///< that the numbers were written with, such as "kg"

  /// For numbers that are coded finely: the bounds of their bins, from the least training value to
  /// the greatest. If there are several bins, each has an input after the scaled value's.
  std::vector<double> edges = {};
  bool marks_missing = false;  ///< whether a last input says that the number is missing

  bool codes = false;  ///< whether categories that look like one number, as 01 and 001, differ

  std::vector<std::string> words = {};  ///< for sentences: each of these has an input

  std::string date_part = {};          ///< for dates: "trend", "season", "weekday" or "hour"
  std::optional<bool> day_first = {};  ///< the order of dates like 31/12/2024, if there were any

  bool is_text() const { return !categories.empty(); }
  Index bins() const { return edges.size() > 2 ? std::ssize(edges) - 1 : 0; }
  Index width() const {
    return words.empty() ? 1 + std::ssize(categories) + bins() + (marks_missing ? 1 : 0)
                         : std::ssize(words);
  }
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
  std::optional<std::vector<std::string>> missing = {};  ///< as in `TableOptions`

  PixelRange pixel_range = {};  ///< for folders of images only
  bool stb_jpegs = false;  ///< whether JPEGs are decoded as for format 1, which differs by rounding

  bool is_regression() const { return class_names.empty(); }
  Index outputs() const { return is_regression() ? 1 : std::ssize(class_names); }
  bool operator==(const Schema&) const = default;
};

}  // namespace gradus
