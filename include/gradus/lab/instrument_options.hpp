#pragma once

#include <string>
#include <vector>

#include "gradus/runtime/index.hpp"

namespace gradus::lab {

/// What to look at during a training run. None of it changes the run.
struct InstrumentOptions {
  std::string watch = {};               ///< one weight, as in "1.weight[3,5]"
  std::vector<Index> watch_steps = {};  ///< to explain; empty for the first three and the last
  bool inspect = false;
  Index inspect_every = 0;  ///< as for `optim::Inspector`

  /// Throws if they do not suit this optimizer.
  void check(const std::string& optimizer) const;
};

}  // namespace gradus::lab
