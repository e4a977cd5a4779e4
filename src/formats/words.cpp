#include "formats/words.hpp"

#include <utf8proc.h>

#include <algorithm>

#include "formats/cell_text.hpp"

namespace gradus {

std::vector<std::string> words_in(std::string_view text) {
  const std::string lower = folded(text);
  std::vector<std::string> words;
  bool goes_on = false;
  for (std::string_view rest = lower; !rest.empty();) {
    utf8proc_int32_t letter = 0;
    const auto length =
        std::max<Index>(1, utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(rest.data()),
                                            std::ssize(rest), &letter));
    const utf8proc_category_t category = utf8proc_category(letter);
    // Letters, their marks and digits come first among Unicode's categories.
    const bool joins = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
    if (joins && goes_on) {
      words.back() += rest.substr(0, length);
    } else if (joins || category == UTF8PROC_CATEGORY_SC) {
      words.emplace_back(rest.substr(0, length));
    }
    goes_on = joins;
    rest.remove_prefix(length);
  }
  std::sort(words.begin(), words.end());
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return words;
}

}  // namespace gradus
