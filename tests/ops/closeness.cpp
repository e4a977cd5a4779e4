#include "ops/closeness.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gradus::testing {

double relative_error(const Tensor& actual, const Tensor& expected, double least_scale) {
  constexpr double mismatch = std::numeric_limits<double>::infinity();
  if (actual.shape() != expected.shape()) {
    return mismatch;
  }
  const std::vector<double> got = actual.to_vector<double>();
  const std::vector<double> wanted = expected.to_vector<double>();
  double scale = least_scale;
  double worst = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (std::isfinite(got[i]) && std::isfinite(wanted[i])) {
      scale = std::max(scale, std::abs(wanted[i]));
      worst = std::max(worst, std::abs(got[i] - wanted[i]));
    } else if (got[i] != wanted[i] && !(std::isnan(got[i]) && std::isnan(wanted[i]))) {
      return mismatch;
    }
  }
  return worst == 0 ? 0 : worst / scale;
}

}  // namespace gradus::testing
