#include "gradus/lab/surface.hpp"

#include "gradus/ops/create.hpp"
#include "gradus/runtime/options.hpp"

namespace gradus::lab {

// Each has a least value of 0. The last two have the Hessians of the l_p paper's examples.
const std::vector<Surface>& named_surfaces() {
  static const std::vector<Surface> surfaces{
      {"rosenbrock", "(1 - x)^2 + 100*(y - x^2)^2", {-1, -0.5}, View{{-2, -1}, {2, 3}}, {{1, 1}}},
      {"beale",
       "(1.5 - x + x*y)^2 + (2.25 - x + x*y^2)^2 + (2.625 - x + x*y^3)^2",
       {0.5, 1},
       View{{0, -0.75}, {3.5, 1.25}},
       {{3, 0.5}}},
      {"himmelblau",
       "(x^2 + y - 11)^2 + (x + y^2 - 7)^2",
       {1, -1},
       View{{-5, -5}, {5, 5}},
       {{3, 2}, {-2.805118, 3.131313}, {-3.779310, -3.283186}, {3.584428, -1.848127}}},
      {"saddle", "x^2 + (y^2 - 1)^2", {-1.5, 0.001}, View{{-2, -1.5}, {2, 1.5}}, {{0, 1}, {0, -1}}},
      {"ill-conditioned",
       "100*(x - 1)^2 + 0.025*(y - 4)^2",
       {-0.125, 0.125},
       View{{-0.5, -0.5}, {2.5, 5.5}},
       {{1, 4}}},
      {"well-conditioned",
       "0.6*(x - 1)^2 + 0.4*(y - 4)^2",
       {-1.1, 0.1},
       View{{-3, -0.5}, {4, 5.5}},
       {{1, 4}}}};
  return surfaces;
}

Surface find_surface(const std::string& name_or_formula) {
  const auto has_only = [&](const char* characters) {
    return name_or_formula.find_first_not_of(characters) == std::string::npos;
  };
  if (has_only("abcdefghijklmnopqrstuvwxyz-") && !has_only("xyepi-")) {
    return find_by_name(named_surfaces(), name_or_formula, "surface");
  }
  return {.formula = name_or_formula};
}

std::vector<double> heights_over(const Formula& formula, const View& view, Index side) {
  const Tensor x = linspace(view.low.x, view.high.x, side, DType::f64).reshape({1, side});
  const Tensor y = linspace(view.low.y, view.high.y, side, DType::f64).reshape({side, 1});
  return formula(x, y).expand({side, side}).to_vector<double>();
}

}  // namespace gradus::lab
