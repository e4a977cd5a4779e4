#pragma once

#include <string>

#include "gradus/train/dataset.hpp"

namespace gradus::lab {

/// The samples that some weights were trained on, each known by 40 bits of its input's hash.
class SeenRows {
 public:
  /// For weights that come with no record.
  static SeenRows unknown();

  /// If not, the weights may have seen other samples too.
  bool is_complete() const { return is_complete_; }

  bool contains(std::uint64_t input_hash) const;
  void add(const Dataset& data);

  /// As a model file holds it: about five letters a sample.
  std::string to_text() const;
  static SeenRows from_text(std::string_view text);

 private:
  std::vector<std::uint64_t> keys_;  // sorted
  bool is_complete_ = true;
};

}  // namespace gradus::lab
