// An input is a model.safetensors, which then predicts from a table or an array.
#include "lab/model_file.hpp"

#include "fuzz/fuzz.hpp"
#include "gradus/lab/predictor.hpp"
#include "gradus/nn/language.hpp"
#include "gradus/ops/create.hpp"

namespace gradus::fuzz {
namespace {

std::string seed(const std::string& model, const Schema& schema,
                 const Normalization& normalization = {}) {
  const TensorMap weights = nn::make(model, schema.sample_shape, schema.outputs()).state_dict();
  lab::write_model_file(scratch().file("seed"), {weights, model, schema, normalization});
  return safetensors_to_input(scratch().read("seed"));
}

}  // namespace

std::vector<std::string> seeds() {
  const std::vector<Feature> features{{"size", {2, 0.5}}, {"colour", {}, {"red", "blue"}}};
  const Schema regression{.sample_shape = {4},
                          .features = features,
                          .target = "y",
                          .target_scale = {10, 3},
                          .columns = {"size", "colour", "y"}};
  Schema classes = regression;
  classes.class_names = {"cat", "dog"};
  Schema fine = regression;
  fine.features[0].edges = {1, 2, 4};
  fine.features[0].marks_missing = true;
  fine.features[1] = {.name = "colour", .words = {"red"}};
  fine.sample_shape = {5};
  return {seed("linear", regression), seed("linear", fine), seed("linear:2 relu linear", classes),
          seed("conv:1,2 gap linear", {{"a", "b"}, {1, 3, 3}, true}, {{0.5}, {0.25}})};
}

void parse(const std::string& input) {
  lab::Predictor predictor(scratch().write("model.safetensors", input_to_safetensors(input)));
  const lab::Predictions predictions =
      predictor.schema().pixels
          ? predictor.predict(Samples{{ones({2, 1, 3, 3}, DType::u8), zeros({2}, DType::i64)}})
          : predictor.predict(scratch().write("new.csv", "size,colour\n1.5,red\n,green\n"));
  expect(predictions.classes.size() + predictions.values.size() == 2, "each input has an answer");
  predictor.to_csv(predictions);
}

}  // namespace gradus::fuzz
