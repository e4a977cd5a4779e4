#pragma once

#include "gradus/formats/task.hpp"

namespace gradus {

/// Inputs to predict from. Their targets mean nothing.
struct Samples {
  Dataset data;
  Origins origins = {};
  Notes notes = {};
};

/// A table, an image, a folder of images at any depth, or an array, prepared as `schema` says. Of
/// other data that `load_task` takes, these are the test samples.
Samples load_samples(const std::string& name_or_path, const Schema& schema,
                     const TableOptions& options = {});

/// From a table that is already in memory.
Samples make_samples(const Table& table, const Schema& schema);

}  // namespace gradus
