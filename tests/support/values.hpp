#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include "gradus/autograd/state_dict.hpp"

namespace gradus::testing {

using Numbers = std::vector<double>;
using Names = std::vector<std::string>;

inline Numbers numbers(const Tensor& tensor) {
  return tensor.to_vector<double>();
}

inline Names keys(const TensorMap& tensors) {
  Names found;
  for (const auto& entry : tensors) {
    found.push_back(entry.first);
  }
  return found;
}

// Whether the keys, types, shapes and values are all exactly the same.
inline bool identical(const TensorMap& a, const TensorMap& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto& x, const auto& y) {
    return x.first == y.first && x.second.dtype() == y.second.dtype() &&
           x.second.shape() == y.second.shape() && numbers(x.second) == numbers(y.second);
  });
}

inline std::string bytes(std::initializer_list<unsigned char> values) {
  return {values.begin(), values.end()};
}

}  // namespace gradus::testing
