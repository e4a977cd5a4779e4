#pragma once

#include <string>

namespace gradus {

// How many cores' worth of time Linux's control groups give this process: the least quota of its
// own group and those above it, or infinity. The system's files are looked for under `root`.
double cpu_quota(const std::string& root = "");

}  // namespace gradus
