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

Index InputFile::plausible_bytes() const {
  constexpr Index usual_compression = 8;
  return stored_bytes_ * (is_packed() ? usual_compression : 1);
}

Index InputFile::count_rest(double enough) {
  const z_off_t start = gztell(file_.get());
  if (!is_packed()) {
    return stored_bytes_ - start;
  }
  std::vector<std::byte> discarded(buffer_bytes);
  Index count = 0;
  while (static_cast<double>(count) <= enough && gzeof(file_.get()) == 0) {
    count += read(discarded.data(), buffer_bytes);
  }
  gzseek(file_.get(), start, SEEK_SET);
  return count;
}

// Blank images do pack better than is usual, and only unpacking them can tell.
bool InputFile::may_hold(double size) {
  return size <= static_cast<double>(plausible_bytes()) ||
         size <= static_cast<double>(count_rest(size));
}

std::string InputFile::read_all(Index limit) {
  std::string bytes;
  const auto append = [&](Index most) {
    const Index held = std::ssize(bytes);
    bytes.resize(held + most);
    bytes.resize(held + read(bytes.data() + held, most));
  };
  // Most packed files end within their plausible size, and are then unpacked only once.
  while (is_packed() && plausible_bytes() <= limit && std::ssize(bytes) < plausible_bytes() &&
         gzeof(file_.get()) == 0) {
    append(buffer_bytes);
  }
  const Index rest = count_rest(static_cast<double>(limit));
  throw_unless(std::ssize(bytes) + rest <= limit, "it holds more than the limit of ", limit >> 20,
               " MiB");
  append(rest);
  return bytes;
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
