#pragma once

#include "gradus/lab/race.hpp"
#include "gradus/optim/registry.hpp"

namespace gradus::lab {

struct Slope {
  double loss;
  std::array<double, 2> gradient;
};

// One pass of autograd serves all points, since each loss depends on its own point alone.
std::vector<Slope> slopes_at(const Formula& formula, const std::vector<Point>& points);

// Throws unless the function and its gradient are finite there.
Slope slope_at_start(const Surface& surface);

// A real optimizer on a function of two variables, in f64. Its parameter is the matrix [[x, y]], so
// that a rule for matrices applies. For the l_p rules, each step counts as an epoch.
class Walker {
 public:
  Walker(const std::string& optimizer, Formula formula, Point start, Index steps,
         optim::Suggestions suggestions = {});

  optim::Optimizer& optimizer() const { return *optimizer_; }
  Point point() const;

  // `here` is the slope at `point()`, and `noise` is added to every gradient of this step. It
  // returns the arithmetic of the first `explained` coordinates.
  std::vector<Move> step(const Slope& here, std::array<double, 2> noise, int explained);

 private:
  Formula formula_;
  Tensor parameter_;
  std::unique_ptr<optim::Optimizer> optimizer_;
};

// The names of the state that an optimizer keeps for its first parameter.
std::vector<std::string> slot_names_of(const optim::Optimizer& optimizer);

}  // namespace gradus::lab
