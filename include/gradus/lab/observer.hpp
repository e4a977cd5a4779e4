#pragma once

#include <string>

#include "gradus/runtime/error.hpp"
#include "gradus/runtime/index.hpp"

namespace gradus::lab {

/// How a long job speaks to whoever started it. Calls never overlap. This base stays silent.
class Observer {
 public:
  virtual ~Observer() = default;

  /// A choice that was made, or a result along the way.
  virtual void note(const std::string& /*line*/) {}

  virtual void progress(Index /*done*/, Index /*total*/, const std::string& /*status*/) {}

  /// Asked after each step. Once it says yes, the job saves what it can and throws `Stopped`.
  virtual bool wants_to_stop() const { return false; }
};

class Stopped : public Error {
 public:
  using Error::Error;
};

}  // namespace gradus::lab
