#pragma once

#include "gradus/lab/race.hpp"
#include "gradus/optim/inspector.hpp"

// The teaching tools' results as JSON, all in one file because nlohmann-json is slow to compile.
namespace gradus::lab {

// The section of a report that web/inspector.js draws.
std::string inspector_section_json(const std::vector<optim::LayerRecord>& records);

// All that web/race.js shows. It describes the form at its top.
std::string race_json(const RaceResult& result);

}  // namespace gradus::lab
