#pragma once

#include <array>
#include <charconv>
#include <cmath>

#include "gradus/formats/schema.hpp"
#include "gradus/train/fit.hpp"
#include "lab/report.hpp"

namespace gradus::lab {

// One of the figures that each epoch reports.
struct Measure {
  const char* column;  // in CSV files
  const char* label;
  double (*of)(const EpochReport&);

  Curve curve(std::string name, const std::vector<EpochReport>& history) const {
    Curve points{std::move(name)};
    for (const EpochReport& report : history) {
      points.x.push_back(static_cast<double>(report.epoch));
      points.y.push_back(of(report));
    }
    return points;
  }
};

inline constexpr Measure train_loss{"train_loss", "train loss",
                                    [](const EpochReport& r) { return r.train_loss; }};
inline constexpr Measure validation_loss{"validation_loss", "validation loss",
                                         [](const EpochReport& r) { return r.validation.loss; }};
inline constexpr Measure validation_accuracy{
    "validation_accuracy", "validation accuracy",
    [](const EpochReport& r) { return r.validation.accuracy; }};
inline constexpr Measure test_loss{"test_loss", "test loss",
                                   [](const EpochReport& r) { return r.test.loss; }};
inline constexpr Measure test_accuracy{"test_accuracy", "test accuracy",
                                       [](const EpochReport& r) { return r.test.accuracy; }};

inline constexpr std::array measures{train_loss, validation_loss, validation_accuracy, test_loss,
                                     test_accuracy};

// What models of this task are judged by.
inline std::string score_name(const Schema& schema) {
  return schema.is_regression() ? "RMSE" : "accuracy";
}

// A regression's value, with more than `digits` where a mean far from zero would hide them.
inline std::string value_text(double value, const Scale& scale, int digits) {
  const double hidden = std::log10(1 + std::abs(scale.mean) / scale.deviation);
  return rounded_text(value, std::min(digits + static_cast<int>(std::min(hidden, 17.0)), 17));
}

// A score as people read it, with at least four significant digits: 12.3456, 0.01230, 1.700e+06.
inline std::string score_text(double value) {
  const double size = std::abs(value);
  if (std::isnan(value)) {
    return "-";
  }
  if (size == 0 || (size >= 0.1 && size < 1e6)) {
    return fixed_text(value, 4);
  }
  if (size >= 1e-4 && size < 0.1) {
    return fixed_text(value, 3 - static_cast<int>(std::floor(std::log10(size))));
  }
  std::array<char, 16> text{};
  char* const first = text.data();
  return {first,
          std::to_chars(first, first + text.size(), value, std::chars_format::scientific, 3).ptr};
}

}  // namespace gradus::lab
