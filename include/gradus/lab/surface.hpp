#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gradus/lab/formula.hpp"

namespace gradus::lab {

struct Point {
  double x = 0;
  double y = 0;
};

/// A rectangle of the plane, by two opposite corners.
struct View {
  Point low;
  Point high;
};

/// A function of two variables for optimizers to race on.
struct Surface {
  std::string name;  ///< empty for a formula of the user's
  std::string formula;
  Point start = {-1.5, 2};
  std::optional<View> view = {};
  std::vector<Point> minima = {};
};

const std::vector<Surface>& named_surfaces();

/// The surface of that name, or else the one with that formula.
Surface find_surface(const std::string& name_or_formula);

/// The formula on a grid of `side` by `side` points, row by row from the view's low corner.
std::vector<double> heights_over(const Formula& formula, const View& view, Index side);

}  // namespace gradus::lab
