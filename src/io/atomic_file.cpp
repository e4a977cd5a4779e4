#include "gradus/io/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>

#include "gradus/runtime/error.hpp"

namespace gradus {

AtomicFile::AtomicFile(const std::string& path) : path_(path) {
  struct stat earlier {};
  const bool replaces = stat(path.c_str(), &earlier) == 0;
  throw_unless(!replaces || S_ISREG(earlier.st_mode), "cannot write '", path,
               "': it is a folder or a device, not a file");
  if (replaces) {
    std::error_code error;
    path_ = std::filesystem::canonical(path, error);  // through a link, not over it
  }
  temporary_path_ = concat_text(path_, ".", std::random_device()(), partial_suffix);
  const mode_t mode = replaces ? earlier.st_mode & 0777 : 0666;  // a private file stays private
  descriptor_ = open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  check(descriptor_ >= 0);
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  unlink(temporary_path_.c_str());  // after a commit, there is none
}

void AtomicFile::check(bool succeeded) const {
  if (!succeeded) {
    throw_error("cannot write '", path_, "': ", std::generic_category().message(errno));
  }
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    check(written >= 0 || errno == EINTR);
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

void AtomicFile::rewind() {
  check(lseek(descriptor_, 0, SEEK_SET) == 0);
}

void AtomicFile::commit() {
  check(fsync(descriptor_) == 0);
  check(rename(temporary_path_.c_str(), path_.c_str()) == 0);
}

void write_file_atomically(const std::string& path, std::string_view contents) {
  AtomicFile file(path);
  file.write(contents);
  file.commit();
}

}  // namespace gradus
