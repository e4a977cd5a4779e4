#pragma once

#include <string>
#include <vector>

#include "gradus/lab/curvature.hpp"

namespace gradus::lab {

/// How to measure the Hessian's spectrum during a run.
struct CurvatureOptions {
  Index rows = 512;  ///< of the training set, or all if it has fewer
  Index every = 1;   ///< epochs between measurements; the start and the last epoch always have one
  LanczosOptions lanczos = {};
};

/// What to look at during a training run. None of it changes the run.
struct InstrumentOptions {
  std::string watch = {};               ///< one weight, as in "1.weight[3,5]"
  std::vector<Index> watch_steps = {};  ///< to explain; empty for the first three and the last
  bool inspect = false;
  Index inspect_every = 0;  ///< as for `optim::Inspector`
  bool curvature = false;
  CurvatureOptions curvature_options = {};

  /// Throws for a mistake that shows without any data.
  void check() const;
};

}  // namespace gradus::lab
