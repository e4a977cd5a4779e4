#include "lab/model_file.hpp"

#include <nlohmann/json.hpp>

#include "gradus/io/safetensors.hpp"

namespace gradus::lab {

using Json = nlohmann::json;

void write_model_file(const std::string& path, const ModelFile& file) {
  const Json preprocessing{
      {"sample_shape", std::vector<Index>(file.sample_shape.begin(), file.sample_shape.end())},
      {"mean", file.normalization.mean},
      {"deviation", file.normalization.deviation}};
  save_tensors(path, file.weights,
               {{"gradus.model", file.model},
                {"gradus.preprocessing", preprocessing.dump()},
                {"gradus.classes", Json(file.class_names).dump()}});
}

ModelFile read_model_file(const std::string& path) try {
  TensorFile stored = read_tensor_file(path);
  throw_unless(!stored.metadata.contains("setting.optimizer"), "'", path,
               "' is a checkpoint; give the model.safetensors beside it, or go on with --resume");
  ModelFile file{.weights = stored.tensors, .model = stored.metadata["gradus.model"]};
  if (!file.model.empty()) {
    const Json preprocessing = Json::parse(stored.metadata["gradus.preprocessing"]);
    file.sample_shape = preprocessing.at("sample_shape").get<std::vector<Index>>();
    file.normalization = {preprocessing.at("mean"), preprocessing.at("deviation")};
    file.class_names = Json::parse(stored.metadata["gradus.classes"]);
  }
  return file;
} catch (const Json::exception& error) {
  throw_error("cannot read '", path, "': its metadata is damaged: ", error.what());
}

}  // namespace gradus::lab
