#include "gradus/lab/predictor.hpp"

#include <bit>
#include <sstream>
#include <utility>

#include "gradus/nn/language.hpp"
#include "gradus/ops/activations.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/train/evaluate.hpp"
#include "lab/csv_text.hpp"
#include "lab/measures.hpp"
#include "lab/model_file.hpp"
#include "runtime/memory_limit.hpp"

namespace gradus::lab {
namespace {

constexpr int digits_of_f32 = 8;
constexpr Index numbers_at_a_time = 1 << 21;  // of the inputs and outputs, as CSV is written

std::string header_line(const Origins& origins, const Schema& schema) {
  std::vector<std::string> cells{origins.kind, "prediction"};
  for (const std::string& name : schema.class_names) {
    cells.push_back(text_cell("probability_" + name));
  }
  return csv_line(cells);
}

void write_lines(const Predictions& predictions, const Schema& schema, std::ostream& out) {
  for (Index i = 0; i < std::ssize(predictions.values); ++i) {
    out << csv_line({text_cell(predictions.origins[i]),
                     value_text(predictions.values[i], schema.target_scale, digits_of_f32)});
  }
  for (Index i = 0; i < std::ssize(predictions.classes); ++i) {
    std::vector cells{text_cell(predictions.origins[i]), text_cell(predictions.classes[i])};
    for (const float probability : predictions.probabilities[i].to_vector<float>()) {
      cells.push_back(to_text(probability));
    }
    out << csv_line(cells);
  }
}

// A few words of metadata can ask for gigabytes, so the model may take only as much memory as the
// weights beside it justify. Building one needs some room to work in, beyond the weights.
nn::Sequential model_for(const ModelFile& file, const std::string& path) try {
  constexpr std::size_t bytes_per_weight = 64;
  std::size_t allowed = std::size_t{16} << 20;
  for (const auto& [key, weight] : file.weights) {
    allowed += bytes_per_weight * weight.numel();
  }
  const pool::MemoryLimit limit(allowed);
  return nn::make(file.model, file.schema.sample_shape, file.schema.outputs());
} catch (const Error& error) {
  throw_error("cannot build the model that '", path, "' describes: ", error.what());
}

}  // namespace

Predictor::Predictor(const std::string& weights_path) {
  const ModelFile file = read_model_file(weights_path);
  throw_unless(!file.model.empty(), "'", weights_path,
               "' holds only weights; predicting needs a model.safetensors from 'gradus train', "
               "which also describes the model and its inputs");
  schema_ = file.schema;
  normalization_ = file.normalization;
  const RandomState callers = random_state();
  model_ = model_for(file, weights_path);
  random_state() = callers;
  copy_tensors(concat_text("the weights in '", weights_path, "' do not match its model"),
               file.weights, model_.state_dict());
}

Predictions Predictor::predict(const std::string& path, const TableOptions& options) {
  return predict(load_samples(path, schema_, options));
}

Predictions Predictor::predict(const Samples& samples) {
  throw_unless(samples.data.sample_shape() == schema_.sample_shape, "the model takes samples of ",
               schema_.sample_shape, ", but these are ", samples.data.sample_shape());
  throw_unless(samples.data.has_pixels() == schema_.pixels, "the model was trained on ",
               schema_.pixels ? "bytes, but these samples are not" : "floats, but these are bytes");
  const Tensor outputs = gradus::predict(model_, samples.data.normalized(normalization_));
  throw_unless(outputs.shape() == Shape{samples.data.size(), schema_.outputs()},
               "the model's file names ", schema_.outputs(), " outputs, but its layers give ",
               outputs.shape().without(0));
  const Tensor finite = is_finite(outputs).all(1);
  const auto worst = finite.argmin().item<Index>();
  throw_unless(finite[worst].item<bool>(), samples.origins.kind, " ", samples.origins[worst],
               ": the model's output is not finite; are its values far outside the training data?");

  Predictions result{.origins = samples.origins, .notes = samples.notes};
  if (schema_.is_regression()) {
    for (const double output : outputs.to_vector<double>()) {
      result.values.push_back(schema_.target_scale.undo(output));
    }
    return result;
  }
  result.probabilities = softmax(outputs, 1);
  for (const Index label : outputs.argmax(1).to_vector<Index>()) {
    result.classes.push_back(schema_.class_names.at(label));
  }
  return result;
}

std::string Predictor::to_csv(const Predictions& predictions) const {
  std::ostringstream out;
  out << header_line(predictions.origins, schema_);
  write_lines(predictions, schema_, out);
  return std::move(out).str();
}

Notes Predictor::write_csv(const std::string& path, const TableOptions& options,
                           std::ostream& out) {
  const Index numbers_per_row = schema_.sample_shape.product() + schema_.outputs();
  const auto rows =  // a power of two, so that the parts hold whole batches
      static_cast<Index>(
          std::bit_floor<std::size_t>(pieces_in(numbers_at_a_time, numbers_per_row)));
  bool is_first = true;
  return visit_samples(path, schema_, options, rows, [&](const Samples& part) {
    const Predictions predictions = predict(part);
    if (std::exchange(is_first, false)) {
      out << header_line(predictions.origins, schema_);
    }
    write_lines(predictions, schema_, out);
  });
}

}  // namespace gradus::lab
