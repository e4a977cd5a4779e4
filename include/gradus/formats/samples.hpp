#pragma once

#include <functional>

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

/// The same, handed to `visit` in parts of at most `rows`, so that only one part of a table is
/// coded at a time. The notes are returned, since they count all the parts.
Notes visit_samples(const std::string& name_or_path, const Schema& schema,
                    const TableOptions& options, Index rows,
                    const std::function<void(const Samples&)>& visit);

/// From a table that is already in memory.
Samples make_samples(const Table& table, const Schema& schema);

}  // namespace gradus
