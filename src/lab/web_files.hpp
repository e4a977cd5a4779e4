#pragma once

#include <string_view>

namespace gradus::lab {

// A file of web/, or "chart.js", as the build embedded it.
std::string_view web_file(std::string_view name);

}  // namespace gradus::lab
