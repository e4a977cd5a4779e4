#pragma once

#include <string>
#include <vector>

namespace gradus {

// The distinct words of a text, in lower case and sorted. A word is a run of letters and digits.
// A currency's sign is a word of its own.
std::vector<std::string> words_in(std::string_view text);

}  // namespace gradus
