#pragma once

#include "gradus/optim/inspector.hpp"

// The teaching tools' results as JSON, all in one file because nlohmann-json is slow to compile.
namespace gradus::lab {

// The section of a report that web/inspector.js draws.
std::string inspector_section_json(const std::vector<optim::LayerRecord>& records);

}  // namespace gradus::lab
