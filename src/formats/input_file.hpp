#pragma once

#include <zlib.h>

#include <memory>
#include <string>

#include "gradus/runtime/index.hpp"

namespace gradus {

// A file read from start to end, and unpacked on the way if it is gzipped.
// Its errors do not name the path; the reader of the format adds that.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  // False if `size` more bytes cannot come, so that a header's claim is checked before it is
  // allocated. True does not promise that they will.
  bool may_hold(double size);

  // Returns how many bytes there were; fewer than `size` only at the end.
  Index read(void* to, Index size);

  // All that is left, which must be at most `limit` bytes.
  std::string read_all(Index limit);

 private:
  bool is_packed() const { return gzdirect(file_.get()) == 0; }

  // As many bytes as a file of this size usually gives.
  Index plausible_bytes() const;

  // How many bytes are left, counted without keeping them, and only until they pass `enough`.
  Index count_rest(double enough);

  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  Index stored_bytes_ = 0;
};

}  // namespace gradus
