#pragma once

#include <cmath>

#include "gradus/formats/schema.hpp"
#include "gradus/train/dataset.hpp"

namespace gradus::lab {

/// A score, and the 95% interval for the score on endless samples like these. NaN if unknown.
struct Estimate {
  double value = NAN;
  double low = NAN;
  double high = NAN;
};

/// How well a model finds one class. A share of no samples is NaN.
struct ClassScore {
  std::string name;
  Index count = 0;
  double recall = NAN;     ///< the share of its samples that the model finds
  double precision = NAN;  ///< the share of the model's finds that are right
};

/// How well a model does on some samples, beside a model that ignores its inputs.
struct Assessment {
  Index count = 0;
  Estimate accuracy = {};  ///< for classes
  Estimate rmse = {};      ///< for regression, in the target's own units
  Estimate r2 = {};

  /// The accuracy of the commonest training class, or the RMSE of the training mean.
  double baseline = NAN;
  std::string baseline_answer = {};

  /// The accuracy or the RMSE, as up to 100 groups of the samples each would have it. Two models'
  /// differences, group by group, tell how much of the gap between them is the samples' luck.
  std::vector<double> groups = {};

  std::vector<ClassScore> classes = {};

  /// For two classes: the chance that a sample of the second is ranked above one of the first.
  double roc_auc = NAN;

  /// All the classes if they are at most so many, and otherwise those with the least recall.
  std::vector<ClassScore> weakest_classes(std::size_t most) const;
};

/// `outputs` are the model's, for `scored`. The baseline is learnt from `train`.
Assessment assess(const Tensor& outputs, const Dataset& scored, const Dataset& train,
                  const Schema& schema);

/// "0.8332 to 0.9941"
std::string interval_text(const Estimate& estimate);

/// "always answering 'setosa' has accuracy 0.3333"
std::string baseline_text(const Assessment& assessment);

/// The ROC AUC, and each class's recall and precision. Of many classes, those with the least
/// recall.
std::string class_scores_text(const Assessment& assessment);

/// The scores with their count, their intervals and the baseline, on one line.
std::string assessment_text(const Assessment& assessment);

}  // namespace gradus::lab
