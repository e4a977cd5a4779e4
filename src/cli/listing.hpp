#pragma once

#include <string>

namespace gradus::cli {

// What `gradus list` prints: every name that the options accept, or those of one topic.
std::string listing(const std::string& topic);

}  // namespace gradus::cli
