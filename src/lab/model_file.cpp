#include "lab/model_file.hpp"

#include <nlohmann/json.hpp>

#include "gradus/io/safetensors.hpp"

namespace gradus {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scale, mean, deviation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PixelRange, black, white)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Feature, name, scale, categories, unit)

}  // namespace gradus

namespace gradus::lab {
namespace {

using Json = nlohmann::json;

// Calls `visit(key, field)` for each entry of gradus.preprocessing, other than the shape.
template <class File, class Visit>
void for_each_setting(File& file, const Visit& visit) {
  visit("pixels", file.schema.pixels);
  visit("mean", file.normalization.mean);
  visit("deviation", file.normalization.deviation);
  visit("features", file.schema.features);
  visit("target", file.schema.target);
  visit("target_scale", file.schema.target_scale);
  visit("columns", file.schema.columns);
  visit("named", file.schema.named);
  visit("match_case", file.schema.match_case);
}

}  // namespace

void write_model_file(const std::string& path, const ModelFile& file) {
  const Shape& shape = file.schema.sample_shape;
  Json preprocessing{{"sample_shape", std::vector<Index>(shape.begin(), shape.end())}};
  for_each_setting(file, [&](const char* key, const auto& field) { preprocessing[key] = field; });
  if (file.schema.pixel_range != PixelRange()) {
    preprocessing["pixel_range"] = file.schema.pixel_range;
  }
  save_tensors(path, file.weights,
               {{"gradus.model", file.model},
                {"gradus.preprocessing", preprocessing.dump()},
                {"gradus.classes", Json(file.schema.class_names).dump()}});
}

ModelFile read_model_file(const std::string& path) try {
  TensorFile stored = read_tensor_file(path);
  throw_unless(!stored.metadata.contains("setting.optimizer"), "'", path,
               "' is a checkpoint; give the model.safetensors beside it, or go on with --resume");
  ModelFile file{.weights = stored.tensors, .model = stored.metadata["gradus.model"]};
  if (!file.model.empty()) {
    const Json preprocessing = Json::parse(stored.metadata["gradus.preprocessing"]);
    for (const Json& size : preprocessing.at("sample_shape")) {
      throw_unless(size.is_number_unsigned(), "cannot read '", path,
                   "': its metadata is damaged: a sample's sizes must be whole numbers");
      file.schema.sample_shape.push_back(size.get<Index>());
    }
    for_each_setting(file, [&](const char* key, auto& to) { preprocessing.at(key).get_to(to); });
    file.schema.pixel_range = preprocessing.value("pixel_range", PixelRange());
    Json::parse(stored.metadata["gradus.classes"]).get_to(file.schema.class_names);
    throw_unless(file.schema.target_scale.deviation > 0, "cannot read '", path,
                 "': its metadata is damaged: the target's deviation must be positive");
  }
  return file;
} catch (const Json::exception& error) {
  throw_error("cannot read '", path, "': its metadata is damaged: ", error.what());
}

}  // namespace gradus::lab
