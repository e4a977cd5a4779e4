#include "gradus/lab/assessment.hpp"

#include <algorithm>

#include "formats/message_text.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/math.hpp"
#include "lab/measures.hpp"

namespace gradus::lab {
namespace {

constexpr double z = 1.959963984540054;  // 95% of a normal distribution is within z deviations

constexpr std::size_t most_groups = 100;

// The samples are dealt in one fixed random order, since their own may follow their classes. All
// groups share one divisor, so that their mean is that of the values even where their sizes differ.
std::vector<double> group_means(const Tensor& sample_values) {
  const std::vector<double> values = sample_values.to_vector<double>();
  std::vector<double> means(std::min(values.size(), most_groups));
  const double group_size = static_cast<double>(values.size()) / static_cast<double>(means.size());
  const std::vector<Index> order = RandomStream().permutation(std::ssize(values));
  for (std::size_t i = 0; i < values.size(); ++i) {
    means[i % means.size()] += values[order[i]] / group_size;
  }
  return means;
}

// Wilson's interval, which stays honest for few samples and for shares near 0 or 1.
Estimate share_of(const Tensor& hits) {
  const auto n = static_cast<double>(hits.numel());
  const double p = hits.sum().item() / n;
  const double centre = (p + z * z / (2 * n)) / (1 + z * z / n);
  const double reach = z * std::sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n);
  return {p, std::max(centre - reach, 0.0), std::min(centre + reach, 1.0)};
}

// The delta method, on the logarithm so that the bounds stay positive. `influence` is how far each
// sample moves the logarithm of `value`, times their count.
Estimate positive_estimate(double value, const Tensor& influence) {
  const double reach = z * influence.std().item() / std::sqrt(influence.numel());
  return {value, value * std::exp(-reach), value * std::exp(reach)};
}

std::vector<ClassScore> class_scores(const std::vector<Index>& predicted,
                                     const std::vector<Index>& actual, const Schema& schema) {
  struct Tally {
    double samples = 0, finds = 0, hits = 0;
  };
  std::vector<Tally> tallies(schema.outputs());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    tallies.at(actual[i]).samples += 1;
    tallies.at(predicted[i]).finds += 1;
    tallies[actual[i]].hits += predicted[i] == actual[i] ? 1 : 0;
  }
  std::vector<ClassScore> scores;
  scores.reserve(tallies.size());
  for (const auto& [samples, finds, hits] : tallies) {
    scores.push_back({schema.class_names[scores.size()], static_cast<Index>(samples),
                      hits / samples, hits / finds});
  }
  return scores;
}

// Of all pairs of a sample from each class, the share that is in the right order. A tie counts
// half.
double roc_auc(const Tensor& outputs, const std::vector<Index>& labels) {
  const Tensor logits = outputs.to(DType::f64);
  const std::vector<double> margins =
      (logits.select(1, 1) - logits.select(1, 0)).to_vector<double>();
  std::array<std::vector<double>, 2> by_class;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    by_class.at(labels[i]).push_back(margins[i]);
  }
  auto& [lower, higher] = by_class;
  std::sort(lower.begin(), lower.end());
  double right = 0;
  for (const double margin : higher) {
    const auto [first, end] = std::equal_range(lower.begin(), lower.end(), margin);
    right += static_cast<double>(first - lower.begin()) + static_cast<double>(end - first) / 2;
  }
  return right / static_cast<double>(lower.size()) / static_cast<double>(higher.size());
}

Assessment assess_classes(const Tensor& outputs, const Tensor& labels, const Dataset& train,
                          const Schema& schema) {
  std::vector<Index> counts(schema.outputs());
  for (const Index label : train.targets().to_vector<Index>()) {
    ++counts.at(label);
  }
  const Index commonest = std::max_element(counts.begin(), counts.end()) - counts.begin();
  const Tensor predicted = outputs.argmax(1);
  const Tensor hits = predicted == labels;
  const std::vector<Index> actual = labels.to_vector<Index>();
  return {.count = labels.numel(),
          .accuracy = share_of(hits),
          .baseline = share_of(labels == commonest).value,
          .baseline_answer = shown(schema.class_names[commonest]),
          .groups = group_means(hits),
          .classes = class_scores(predicted.to_vector<Index>(), actual, schema),
          .roc_auc = schema.outputs() == 2 ? roc_auc(outputs, actual) : NAN};
}

Assessment assess_values(const Tensor& predicted, const Tensor& actual, const Dataset& train,
                         const Scale& scale) {
  const Tensor errors = square(predicted - actual);
  const Tensor spreads = square(actual - actual.mean());
  const double mse = errors.mean().item();
  const double variance = spreads.mean().item();
  const double training_mean = train.targets().to(DType::f64).mean().item();
  const Estimate unexplained =
      variance > 0 ? positive_estimate(mse / variance, errors / mse - spreads / variance)
                   : Estimate();
  const double rmse = std::sqrt(mse) * scale.deviation;
  const Tensor influence = mse > 0 ? errors / (2 * mse) : errors;
  return {.count = actual.numel(),
          .rmse = positive_estimate(rmse, influence),
          .r2 = {1 - unexplained.value, 1 - unexplained.high, 1 - unexplained.low},
          .baseline = sqrt(square(actual - training_mean).mean()).item() * scale.deviation,
          .baseline_answer = "the mean, " + score_text(scale.undo(training_mean)) + ",",
          .groups = group_means(rmse * (1 + influence - influence.mean()))};
}

}  // namespace

Assessment assess(const Tensor& outputs, const Dataset& scored, const Dataset& train,
                  const Schema& schema) {
  if (schema.is_regression()) {
    return assess_values(outputs.to(DType::f64).flatten(), scored.targets().to(DType::f64), train,
                         schema.target_scale);
  }
  return assess_classes(outputs, scored.targets(), train, schema);
}

std::vector<ClassScore> Assessment::weakest_classes(std::size_t most) const {
  std::vector<ClassScore> listed = classes;
  if (listed.size() > most) {
    std::erase_if(listed, [](const ClassScore& score) { return score.count == 0; });
    std::ranges::stable_sort(listed, {}, &ClassScore::recall);
    listed.resize(std::min(listed.size(), most));
  }
  return listed;
}

std::string interval_text(const Estimate& estimate) {
  return std::isnan(estimate.low) ? "-"
                                  : score_text(estimate.low) + " to " + score_text(estimate.high);
}

std::string baseline_text(const Assessment& assessment) {
  return concat_text("always answering ", assessment.baseline_answer,
                     std::isnan(assessment.accuracy.value) ? " has RMSE " : " has accuracy ",
                     score_text(assessment.baseline));
}

std::string class_scores_text(const Assessment& assessment) {
  constexpr std::size_t most_listed = 5;
  const bool are_many = assessment.classes.size() > most_listed;
  const std::vector<ClassScore> listed = assessment.weakest_classes(most_listed);
  std::vector<std::string> parts;
  parts.reserve(listed.size() + 1);
  for (const ClassScore& score : listed) {
    parts.push_back(concat_text(shown(score.name), " has recall ", score_text(score.recall),
                                " and precision ", score_text(score.precision)));
  }
  if (!std::isnan(assessment.roc_auc)) {
    parts.push_back("ROC AUC " + score_text(assessment.roc_auc));
  }
  return (are_many ? "of those found least often, " : "") + join_text(parts, "; ");
}

std::string assessment_text(const Assessment& assessment) {
  std::vector<std::string> scores;
  for (const auto& [name, estimate] : {std::pair{"accuracy", assessment.accuracy},
                                       {"RMSE", assessment.rmse},
                                       {"R²", assessment.r2}}) {
    if (!std::isnan(estimate.value)) {
      scores.push_back(concat_text(name, " ", score_text(estimate.value), " (95% interval ",
                                   interval_text(estimate), ")"));
    }
  }
  return concat_text(join_text(scores), " on ", counted(assessment.count, "sample"),
                     "; baseline: ", baseline_text(assessment));
}

}  // namespace gradus::lab
