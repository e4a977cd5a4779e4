#pragma once

#include "gradus/optim/optimizer.hpp"
#include "gradus/optim/value.hpp"

namespace gradus::optim {

/// Names the values that a step starts from. All that is computed from them then goes into the
/// lines of the elements that the optimizer follows. With none followed, it does nothing.
class Worksheet {
 public:
  /// A tensor of up to this many elements is shown whole.
  static constexpr Index most_shown = 64;

  Worksheet() = default;

  /// For lines about these parameters, end to end, in their update number `t`, if that is given.
  Worksheet(const Optimizer& optimizer, std::span<const Tensor> parameters, Index t = 0);

  void bind(std::string_view name, Value& value) const;

  Value variable(std::string_view name, Value value) const {
    bind(name, value);
    return value;
  }

  bool is_followed() const { return !spots_.empty(); }

  /// Whether the parameters are shown whole. A line that only helps the reader may ask.
  bool shows_tensors() const { return is_followed() && spots_[0].elements <= most_shown; }

 private:
  std::vector<Value::Spot> spots_;
};

}  // namespace gradus::optim
