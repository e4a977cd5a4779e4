#pragma once

#include <string>
#include <vector>

#include "gradus/train/dataset.hpp"

namespace gradus {

/// Something to learn: samples to train on, samples to test on, and what the labels mean.
struct Task {
  std::string name;
  Dataset train;
  Dataset test;
  std::vector<std::string> class_names;

  Index outputs() const { return std::ssize(class_names); }
};

/// A task by name ("fashion-mnist", "spirals"), or from a path: a folder of IDX files.
Task load_task(const std::string& name_or_path);

/// The names that `load_task` knows, each with a line about it.
std::vector<std::vector<std::string>> task_help();

}  // namespace gradus
