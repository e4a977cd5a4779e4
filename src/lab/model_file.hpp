#pragma once

#include <string>

#include "gradus/autograd/state_dict.hpp"
#include "gradus/formats/schema.hpp"
#include "gradus/lab/seen_rows.hpp"
#include "gradus/train/dataset.hpp"

namespace gradus::lab {

// model.safetensors: a state dict, and as metadata what it takes to use it. A file from elsewhere
// has only the weights.
struct ModelFile {
  TensorMap weights;
  std::string model;  // in the model language
  Schema schema;
  Normalization normalization;
  SeenRows seen = SeenRows::unknown();
};

void write_model_file(const std::string& path, const ModelFile& file);
ModelFile read_model_file(const std::string& path);

}  // namespace gradus::lab
