#include "formats/input_file.hpp"

#include <filesystem>

#include "gradus/runtime/error.hpp"

namespace gradus {

InputFile::InputFile(const std::string& path) : file_(nullptr, gzclose) {
  std::error_code error;
  stored_bytes_ = static_cast<Index>(std::filesystem::file_size(path, error));
  throw_unless(!error, error.message());
  file_.reset(gzopen(path.c_str(), "rbe"));
  throw_unless(file_ != nullptr, std::generic_category().message(errno));
  gzbuffer(file_.get(), 1U << 17U);
}

Index InputFile::most_bytes() const {
  constexpr Index best_compression = 1032;  // of deflate
  return gzdirect(file_.get()) != 0 ? stored_bytes_ : stored_bytes_ * best_compression;
}

Index InputFile::read(void* to, Index size) {
  const std::size_t count = gzfread(to, 1, size, file_.get());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  throw_unless(status != Z_ERRNO, std::generic_category().message(errno));
  throw_unless(status == Z_OK, "its gzip data is ",
               status == Z_BUF_ERROR ? "cut short" : "damaged");
  return static_cast<Index>(count);
}

}  // namespace gradus
