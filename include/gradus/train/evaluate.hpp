#pragma once

#include <limits>
#include <map>
#include <string>
#include <utility>

#include "gradus/nn/module.hpp"
#include "gradus/train/criterion.hpp"
#include "gradus/train/dataset.hpp"

namespace gradus {

/// A score of your own, such as F1.
struct Metric {
  std::string name;

  /// Called once, with the outputs and targets of the whole set. It gives one number.
  Criterion measure;

  /// With this, no outputs are kept: `measure` is called for each batch, and gives a tensor of sums
  /// or counts. They are added up in f64, and this makes the score of their totals.
  std::function<double(const Tensor& sums)> from_sums = {};
};

/// NaN stands for "not measured".
struct Score {
  double loss = std::numeric_limits<double>::quiet_NaN();

  /// From 0 to 1, of the first output against the first target. It needs labels, and for each of
  /// them a score for every class, along the second or the last axis; or for labels 0 and 1, one
  /// logit or probability.
  double accuracy = std::numeric_limits<double>::quiet_NaN();

  std::map<std::string, double> metrics = {};  ///< by name

  /// For `const auto [loss, accuracy] = evaluate(model, data)`.
  template <std::size_t Which>
  double get() const {
    return Which == 0 ? loss : accuracy;
  }
};

struct EvaluateOptions {
  Criterion loss = default_loss;
  std::vector<Metric> metrics = {};
  Index batch_size = 128;
};

/// These run in evaluation mode, record no history, and leave the model as it was.
Score evaluate(nn::Module& model, const Dataset& data, const EvaluateOptions& options = {});
Score evaluate(nn::Module& model, const Dataset& data, const Criterion& loss);
Tensor predict(nn::Module& model, const Dataset& data);

/// Each output of `forward_all`, for every sample.
std::vector<Tensor> predict_all(nn::Module& model, const Dataset& data);

}  // namespace gradus

template <>
struct std::tuple_size<gradus::Score> : std::integral_constant<std::size_t, 2> {};

template <std::size_t Which>
struct std::tuple_element<Which, gradus::Score> {
  using type = double;
};
