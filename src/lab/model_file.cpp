#include "lab/model_file.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "gradus/io/safetensors.hpp"

namespace gradus::lab {
namespace {

using Json = nlohmann::json;

// Each of these lists the JSON keys of one thing. `always` is for those of format 1, and `if_set`
// for those of format 2, which are written only where they are not at their defaults.

void list_fields(Scale& scale, auto& file) {
  file.always("mean", scale.mean);
  file.always("deviation", scale.deviation);
}

void list_fields(PixelRange& range, auto& file) {
  file.always("black", range.black);
  file.always("white", range.white);
}

void list_fields(Feature& feature, auto& file) {
  file.always("name", feature.name);
  file.always("scale", feature.scale);
  file.always("categories", feature.categories);
  file.always("unit", feature.unit);
  file.if_set("edges", feature.edges);
  file.if_set("marks_missing", feature.marks_missing);
  file.if_set("codes", feature.codes);
  file.if_set("words", feature.words);
  file.if_set("date_part", feature.date_part);
  file.if_set("day_first", feature.day_first);
}

void list_fields(ModelFile& model, auto& file) {
  Schema& schema = model.schema;
  file.always("sample_shape", schema.sample_shape);
  file.always("pixels", schema.pixels);
  file.always("mean", model.normalization.mean);
  file.always("deviation", model.normalization.deviation);
  file.always("features", schema.features);
  file.always("target", schema.target);
  file.always("target_scale", schema.target_scale);
  file.always("columns", schema.columns);
  file.always("named", schema.named);
  file.always("match_case", schema.match_case);
  file.if_set("missing", schema.missing);
  file.if_set("pixel_range", schema.pixel_range);
}

struct Writer {
  void always(const char* key, const auto& field) { object[key] = json_of(field); }

  template <class Field>
  void if_set(const char* key, const Field& field) {
    if (field != Field()) {
      always(key, field);
      needs_format_2 = true;
    }
  }

  template <class Value>
  Json json_of(const Value& value) {
    if constexpr (requires(Value fields) { list_fields(fields, *this); }) {
      Value fields = value;  // the lists also serve for reading, so they take nothing const
      Writer inner{needs_format_2};
      list_fields(fields, inner);
      return inner.object;
    } else if constexpr (requires { value.has_value(); }) {
      return json_of(*value);
    } else if constexpr (std::ranges::range<Value> && !std::is_same_v<Value, std::string>) {
      Json list = Json::array();
      for (const auto& item : value) {
        list.push_back(json_of(item));
      }
      return list;
    } else if constexpr (std::is_same_v<Value, double>) {
      needs_format_2 = needs_format_2 || std::isinf(value);
      return std::isinf(value) ? Json() : Json(value);  // JSON has no infinity
    } else {
      return value;
    }
  }

  bool& needs_format_2;
  Json object = Json::object();
};

struct Reader {
  void always(const char* key, auto& field) const { read(object.at(key), field); }

  void if_set(const char* key, auto& field) const {
    if (object.contains(key)) {
      always(key, field);
    }
  }

  template <class Value>
  static void read(const Json& json, Value& value) {
    if constexpr (const Reader inner{json}; requires { list_fields(value, inner); }) {
      list_fields(value, inner);
    } else if constexpr (requires { value.has_value(); }) {
      read(json, value.emplace());
    } else if constexpr (std::is_same_v<Value, Shape>) {
      for (const Json& size : json) {
        throw_unless(size.is_number_unsigned(), "a sample's sizes must be whole numbers");
        value.push_back(size.get<Index>());
      }
    } else if constexpr (requires { value.emplace_back(); }) {
      for (const Json& item : json.get_ref<const Json::array_t&>()) {
        read(item, value.emplace_back());
      }
    } else if constexpr (std::is_same_v<Value, double>) {
      value = json.is_null() ? INFINITY : json.get<double>();
    } else {
      json.get_to(value);
    }
  }

  const Json& object;
};

void read_description(Metadata& metadata, ModelFile& file) {
  const Json preprocessing = Json::parse(metadata["gradus.preprocessing"]);
  Reader::read(preprocessing, file);
  file.schema.stb_jpegs = file.schema.pixels && preprocessing.value("jpeg", "stb") == "stb";
  Json::parse(metadata["gradus.classes"]).get_to(file.schema.class_names);
  throw_unless(file.schema.target_scale.deviation > 0, "the target's deviation must be positive");
  throw_unless(std::isfinite(file.schema.target_scale.undo(1)),
               "the target's scale must be finite");
  for (const Feature& feature : file.schema.features) {
    const std::vector<double>& edges = feature.edges;
    throw_unless(feature.scale.deviation > 0 && edges.size() != 1 &&
                     std::ranges::adjacent_find(edges, std::greater_equal()) == edges.end(),
                 "a feature needs a positive deviation, and edges that rise");
  }
  if (metadata.contains("gradus.seen")) {
    file.seen = SeenRows::from_text(metadata["gradus.seen"]);
  }
}

}  // namespace

void write_model_file(const std::string& path, const ModelFile& file) {
  bool needs_format_2 = false;
  Json preprocessing = Writer{needs_format_2}.json_of(file);
  if (file.schema.pixels && !file.schema.stb_jpegs) {
    preprocessing["jpeg"] = "libjpeg";  // a reader that overlooks it is off only by rounding
  }
  save_tensors(path, file.weights,
               {{"gradus.format", needs_format_2 ? "2" : "1"},
                {"gradus.model", file.model},
                {"gradus.preprocessing", preprocessing.dump()},
                {"gradus.classes", Json(file.schema.class_names).dump()},
                {"gradus.seen", file.seen.to_text()}});
}

ModelFile read_model_file(const std::string& path) {
  TensorFile stored = read_tensor_file(path);
  throw_unless(!stored.metadata.contains("setting.optimizer"), "'", path,
               "' is a checkpoint; give the model.safetensors beside it, or go on with --resume");
  ModelFile file{.weights = stored.tensors, .model = stored.metadata["gradus.model"]};
  try {
    if (!file.model.empty()) {
      read_description(stored.metadata, file);
    }
  } catch (const std::exception& error) {
    throw_error("cannot read '", path, "': its metadata is damaged: ", error.what());
  }
  return file;
}

}  // namespace gradus::lab
