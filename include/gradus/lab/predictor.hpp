#pragma once

#include <iosfwd>

#include "gradus/formats/samples.hpp"
#include "gradus/nn/sequential.hpp"

namespace gradus::lab {

/// One for each input, in order.
struct Predictions {
  std::vector<std::string> classes = {};  ///< the likeliest one's name; none for regression
  Tensor probabilities = {};              ///< [inputs, classes]; undefined for regression
  std::vector<double> values = {};        ///< for regression, in the target's own units
  Origins origins = {};
  Notes notes = {};
};

/// A model from `gradus train`, with all that it takes to use it:
///
///     lab::Predictor predictor("runs/penguins-1/model.safetensors");
///     const lab::Predictions result = predictor.predict("new.csv");
class Predictor {
 public:
  explicit Predictor(const std::string& weights_path);

  const Schema& schema() const { return schema_; }

  /// On whatever `load_samples` takes: a table, an image, a folder of images, or an array.
  Predictions predict(const std::string& path, const TableOptions& options = {});
  Predictions predict(const Samples& samples);

  /// What `gradus predict` prints.
  std::string to_csv(const Predictions& predictions) const;

  /// Predicts and prints a part at a time, so that memory does not grow with rows times classes.
  /// It returns the reader's notes.
  Notes write_csv(const std::string& path, const TableOptions& options, std::ostream& out);

 private:
  Schema schema_;
  Normalization normalization_;
  nn::Sequential model_;
};

}  // namespace gradus::lab
