// The figures for the sections that web/predictions.js draws.
#include "lab/prediction_views.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "formats/encoder.hpp"
#include "formats/readers.hpp"
#include "gradus/ops/activations.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/indexing.hpp"
#include "gradus/ops/join.hpp"
#include "gradus/ops/math.hpp"
#include "lab/json_text.hpp"
#include "lab/measures.hpp"

namespace gradus::lab {
namespace {

using Json = nlohmann::json;

constexpr Index most_matrix_classes = 30;
constexpr Index most_mistakes = 12;
constexpr Index most_points = 2000;
constexpr Index most_boundary_classes = 20;
constexpr Index boundary_side = 160;
constexpr Index largest_thumbnail = 64;

void add(Report& report, const Json& section) {
  report.add_section(json_text(section));
}

// At most `most_points` of the positions, evenly spread.
std::vector<Index> plotted(Index count) {
  return arange(0, count, pieces_in(count, most_points)).to_vector<Index>();
}

// The positions with the largest `badness`, worst first.
std::vector<Index> worst_of(std::vector<Index> positions, const std::vector<double>& badness) {
  std::stable_sort(positions.begin(), positions.end(),
                   [&](Index a, Index b) { return badness[a] > badness[b]; });
  positions.resize(std::min<Index>(std::ssize(positions), most_mistakes));
  return positions;
}

void add_confusion(Report& report, const std::vector<std::string>& names,
                   const std::vector<Index>& actual, const std::vector<Index>& predicted) {
  std::map<std::pair<Index, Index>, Index> counts;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    ++counts[{actual[i], predicted[i]}];
  }
  if (std::ssize(names) <= most_matrix_classes) {
    std::vector matrix(names.size(), std::vector<Index>(names.size()));
    for (const auto& [classes, count] : counts) {
      matrix[classes.first][classes.second] = count;
    }
    return add(report, {{"kind", "confusion"}, {"classes", names}, {"counts", matrix}});
  }
  // A larger matrix could not be read, so its largest cells stand for it.
  Rows cells;
  std::vector<double> sizes;
  for (const auto& [classes, count] : counts) {
    if (classes.first != classes.second) {
      cells.push_back({names[classes.first], names[classes.second], to_text(count)});
      sizes.push_back(static_cast<double>(count));
    }
  }
  Rows rows{{"actual", "predicted", "samples"}};
  for (const Index i : worst_of(arange(std::ssize(cells)).to_vector<Index>(), sizes)) {
    rows.push_back(cells[i]);
  }
  report.add_table("Commonest confusions", rows);
}

void add_class_scores(Report& report, const Assessment& test) {
  constexpr std::size_t most_rows = 100;
  Rows rows{{"class", "test samples", "recall", "precision"}};
  for (const ClassScore& score : test.weakest_classes(most_rows)) {
    rows.push_back(
        {score.name, to_text(score.count), score_text(score.recall), score_text(score.precision)});
  }
  report.add_table(test.classes.size() > most_rows ? "The classes found least often" : "By class",
                   rows);
}

// Rows of pixels, each of three bytes; null unless the samples are pictures.
Json thumbnail(const Dataset& data, Index position) {
  const Shape shape = data.sample_shape();
  if (!data.has_pixels() || shape.size() != 3 || (shape[0] != 1 && shape[0] != 3)) {
    return nullptr;
  }
  const Index step = pieces_in(std::max(shape[1], shape[2]), largest_thumbnail);
  const Tensor image = data.batch({&position, 1})
                           .inputs[0]
                           .slice(1, 0, shape[1], step)
                           .slice(2, 0, shape[2], step)
                           .expand({3, -1, -1});
  return {{"width", image.size(2)},
          {"bytes", (image.permute({1, 2, 0}) * 255 + 0.5).to_vector<Index>()}};
}

void add_class_mistakes(Report& report, const Setup& setup, const Tensor& outputs) {
  const std::vector<Index> actual = setup.test().targets().to_vector<Index>();
  const std::vector<Index> predicted = outputs.argmax(1).to_vector<Index>();
  const Tensor logs = log_softmax(outputs, 1);
  const std::vector<double> losses =
      (-gather(logs, 1, setup.test().targets().unsqueeze(1))).to_vector<double>();
  std::vector<Index> wrong;
  for (Index i = 0; i < std::ssize(actual); ++i) {
    if (actual[i] != predicted[i]) {
      wrong.push_back(i);
    }
  }
  if (wrong.empty()) {
    return report.add_paragraph("It makes no mistake on the test samples.");
  }
  const std::vector<std::string>& names = setup.schema.class_names;
  Rows rows{{setup.test_origins.kind, "actual", "its probability", "predicted", "its probability"}};
  Json pictures = Json::array();
  for (const Index i : worst_of(wrong, losses)) {
    rows.push_back({setup.test_origins[i], names[actual[i]], score_text(std::exp(-losses[i])),
                    names[predicted[i]], score_text(std::exp(logs[i].max().item()))});
    pictures.push_back(thumbnail(setup.test().normalized({}), i));
  }
  add(report, {{"kind", "mistakes"}, {"rows", rows}, {"pictures", pictures}});
}

// The features of a task whose inputs are two numbers that vary; none for any other.
std::vector<Feature> plane_of(const Schema& schema) {
  if (schema.features.empty() && schema.sample_shape == Shape{2}) {
    return {{"input 1"}, {"input 2"}};
  }
  const auto is_axis = [](const Feature& feature) {
    return !feature.is_text() && feature.words.empty() && feature.date_part.empty() &&
           std::isfinite(feature.scale.deviation);
  };
  const bool is_plane =
      schema.features.size() == 2 && std::ranges::all_of(schema.features, is_axis);
  return is_plane ? schema.features : std::vector<Feature>();
}

// [values, inputs]
Tensor encoded(const Feature& feature, const Tensor& values) {
  std::vector<float> inputs(values.numel() * feature.width());
  float* next = inputs.data();
  for (const double value : values.to_vector<double>()) {
    encode_number(feature, value, next);
    next += feature.width();
  }
  return tensor(inputs, {values.numel(), feature.width()});
}

// The predicted class over a grid, in the features' own units, under the test samples.
void add_boundary(Report& report, const Setup& setup, const std::vector<Feature>& plane,
                  nn::Module& model) {
  constexpr double margin = 0.08;
  const Batch points = setup.test().normalized({}).batch(plotted(setup.test().size()));
  std::vector<Tensor> steps;
  Json axes = Json::array();
  Index first_input = 0;
  for (const Feature& feature : plane) {
    std::vector<double> values = points.inputs.select(1, first_input).to_vector<double>();
    first_input += feature.width();
    for (double& value : values) {
      value = feature.scale.undo(value);
    }
    const auto [least, greatest] = std::ranges::minmax(values);
    const double room = least < greatest ? margin * (greatest - least) : feature.scale.deviation;
    const double low = least - room;
    const double high = greatest + room;
    const Tensor middles = (arange(boundary_side).to(DType::f64) + 0.5) / boundary_side;
    steps.push_back(encoded(feature, low + (high - low) * middles));
    axes.push_back({{"label", feature.name}, {"min", low}, {"max", high}, {"values", values}});
  }
  const Shape square{boundary_side, boundary_side, -1};
  const Tensor grid =
      cat({steps[0].unsqueeze(0).expand(square), flip(steps[1], 0).unsqueeze(1).expand(square)}, 2);
  const Tensor outputs =
      predict(model, unlabeled(grid.flatten(0, 1)).normalized(setup.train.normalization()));
  add(report, {{"kind", "boundary"},
               {"classes", setup.schema.class_names},
               {"axes", axes},
               {"labels", points.targets.to_vector<Index>()},
               {"grid", outputs.argmax(1).to_vector<Index>()}});
}

void add_regression_views(Report& report, const Setup& setup, const Tensor& outputs) {
  const Scale& scale = setup.schema.target_scale;
  const Tensor actual = setup.test().targets().to(DType::f64) * scale.deviation + scale.mean;
  const Tensor predicted = outputs.flatten().to(DType::f64) * scale.deviation + scale.mean;
  const Tensor drawn = tensor(plotted(actual.numel()));
  add(report, {{"kind", "agreement"},
               {"target", setup.schema.target},
               {"actual", index_select(actual, 0, drawn).to_vector<double>()},
               {"predicted", index_select(predicted, 0, drawn).to_vector<double>()}});

  const Tensor errors = predicted - actual;
  Rows rows{{setup.test_origins.kind, "actual", "predicted", "error"}};
  for (const Index i :
       worst_of(arange(errors.numel()).to_vector<Index>(), abs(errors).to_vector<double>())) {
    rows.push_back({setup.test_origins[i], value_text(actual[i].item(), scale, 6),
                    value_text(predicted[i].item(), scale, 6), rounded_text(errors[i].item(), 4)});
  }
  add(report, {{"kind", "mistakes"}, {"rows", rows}, {"pictures", Json::array()}});
}

}  // namespace

void add_prediction_views(Report& report, const Setup& setup, nn::Module& model,
                          const Assessment& test) {
  const Tensor outputs = predict(model, setup.test());
  if (setup.schema.is_regression()) {
    return add_regression_views(report, setup, outputs);
  }
  add_class_scores(report, test);
  add_confusion(report, setup.schema.class_names, setup.test().targets().to_vector<Index>(),
                outputs.argmax(1).to_vector<Index>());
  if (const std::vector<Feature> plane = plane_of(setup.schema);
      !plane.empty() && setup.schema.outputs() <= most_boundary_classes) {
    add_boundary(report, setup, plane, model);
  }
  add_class_mistakes(report, setup, outputs);
}

}  // namespace gradus::lab
