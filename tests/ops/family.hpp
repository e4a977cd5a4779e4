#pragma once

#include <utility>

#include "ops/cases.hpp"

// How the table's rows are written.
namespace gradus::testing {

using Inputs = const std::vector<Tensor>&;

/// What a letter in a shape stands for at each scale. A tiny size is drawn from `least` to `most`.
struct Extent {
  char letter;
  Index least, most, small, large;
};

enum class Values {
  normal,
  positive,     ///< from 0.5 to 2.5
  probability,  ///< from 0.05 to 0.95
  whole,        ///< floats from -2 to 2, so that many are equal
  mask,
  position,  ///< i64, below the size of the letter `limit`
};

struct Input {
  /// An axis is a product of letters and digits: "n gi 3" is [n, g * i, 3].
  Input(const char* shape, Values values = Values::normal, char limit = 0, const Dims& order = {})
      : shape(shape), values(values), limit(limit), order(order) {}

  std::string shape;
  Values values;
  char limit;
  Dims order;  ///< in memory, at the benchmark's scales; row-major if empty
};

inline Input positive(const char* shape) {
  return {shape, Values::positive};
}
inline Input probability(const char* shape) {
  return {shape, Values::probability};
}
inline Input whole(const char* shape) {
  return {shape, Values::whole};
}
inline Input mask(const char* shape) {
  return {shape, Values::mask};
}
inline Input below(char limit, const char* shape) {
  return {shape, Values::position, limit};
}

/// Adds cases that share their letters to a table.
class Family {
 public:
  Family(std::vector<OpCase>& table, std::vector<Extent> extents)
      : table_(table), extents_(std::move(extents)) {}

  OpCase& operator()(const std::string& name, const std::string& torch,
                     const std::vector<Input>& inputs, std::function<Tensor(Inputs)> function);

 private:
  std::vector<OpCase>& table_;
  std::vector<Extent> extents_;
};

void add_elementwise_cases(std::vector<OpCase>& table);
void add_layer_cases(std::vector<OpCase>& table);
void add_loss_cases(std::vector<OpCase>& table);
void add_tensor_cases(std::vector<OpCase>& table);

}  // namespace gradus::testing
