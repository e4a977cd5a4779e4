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

  // No more bytes than this can come out, so a header that claims more is wrong.
  Index most_bytes() const;

  // Returns how many bytes there were; fewer than `size` only at the end.
  Index read(void* to, Index size);

 private:
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  Index stored_bytes_ = 0;
};

}  // namespace gradus
