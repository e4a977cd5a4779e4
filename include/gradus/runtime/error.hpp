#pragma once

#include <stdexcept>

#include "gradus/runtime/text.hpp"

namespace gradus {

/// The one exception type. Its message names the operation, the rule broken and the values.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void throw_error(const Parts&... message) {
  throw Error(concat_text(message...));
}

/// A check that holds in every build. The message is put together only when it fails.
template <class... Parts>
void throw_unless(bool condition, const Parts&... message) {
  if (!condition) {
    throw_error(message...);
  }
}

}  // namespace gradus
