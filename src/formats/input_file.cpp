#include "formats/input_file.hpp"

#include <filesystem>
#include <vector>

#include "gradus/runtime/error.hpp"

namespace gradus {
namespace {

constexpr Index buffer_bytes = Index{1} << 17;

}  // namespace

InputFile::InputFile(const std::string& path) : file_(nullptr, gzclose) {
  std::error_code error;
  stored_bytes_ = static_cast<Index>(std::filesystem::file_size(path, error));
  throw_unless(!error, error.message());
  file_.reset(gzopen(path.c_str(), "rbe"));
  throw_unless(file_ != nullptr, std::generic_category().message(errno));
  gzbuffer(file_.get(), buffer_bytes);
}

bool InputFile::may_hold(double size) {
  constexpr Index usual_compression = 8;
  const bool packed = gzdirect(file_.get()) == 0;
  if (size <= static_cast<double>(stored_bytes_ * (packed ? usual_compression : 1))) {
    return true;
  }
  if (!packed) {
    return false;
  }
  // Blank images do pack that well, and only unpacking them can tell.
  const z_off_t start = gztell(file_.get());
  std::vector<std::byte> discarded(buffer_bytes);
  while (read(discarded.data(), buffer_bytes) == buffer_bytes) {
  }
  const z_off_t end = gztell(file_.get());
  gzseek(file_.get(), start, SEEK_SET);
  return size <= static_cast<double>(end - start);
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
