#include "lab/output_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "gradus/io/atomic_file.hpp"
#include "gradus/runtime/error.hpp"

namespace gradus::lab {

namespace fs = std::filesystem;

OutputFolder::OutputFolder(const std::string& path, const std::string& name) : path_(path) {
  std::error_code error;
  for (int number = 1; path.empty() && !created_ && !error; ++number) {
    path_ = fs::path("runs") / concat_text(name, "-", number);
    created_ = fs::create_directories(path_, error);
  }
  created_ = created_ || fs::create_directories(path_, error);
  throw_unless(!error, "cannot make the folder '", path_.string(), "': ", error.message());

  // The system drops the lock when the process ends, however it ends.
  lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  throw_unless(lock_ >= 0, "cannot open the folder '", path_.string(),
               "': ", std::generic_category().message(errno));
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0) {
    const int cause = errno;
    close(lock_);
    throw_unless(cause != EWOULDBLOCK, "another run is using the folder '", path_.string(), "'");
    if (created_) {
      rmdir(path_.c_str());
    }
    throw_error("cannot lock the folder '", path_.string(),
                "': ", std::generic_category().message(cause),
                "; choose an --out on a file system that has locks, such as a local disk");
  }
}

OutputFolder::~OutputFolder() {
  if (created_ && is_in_place()) {
    rmdir(path_.c_str());  // which succeeds only if the run wrote nothing
  }
  close(lock_);
}

// While the folder is held open, no new one can be given its number.
bool OutputFolder::is_in_place() const {
  struct stat locked {};
  struct stat named {};
  return fstat(lock_, &locked) == 0 && stat(path_.c_str(), &named) == 0 &&
         locked.st_dev == named.st_dev && locked.st_ino == named.st_ino;
}

void OutputFolder::check_in_place() const {
  throw_unless(is_in_place(), "the folder '", path(),
               "' was removed or moved during the run, so the run stops and writes no more");
}

std::string OutputFolder::file(const std::string& name) const {
  check_in_place();
  return path_ / name;
}

bool OutputFolder::holds(const std::string& name) const {
  std::error_code error;
  return fs::exists(path_ / name, error);
}

void OutputFolder::claim(const std::vector<std::string>& replaceable,
                         const std::string& advice) const {
  for (const std::string name : file_name::all) {
    throw_unless(!holds(name) || std::count(replaceable.begin(), replaceable.end(), name) > 0,
                 "the folder '", path(), "' already holds ", name, "; ", advice);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::string found = entry.path().filename();
    for (const std::string name : file_name::all) {
      if (found.starts_with(name + ".") && found.ends_with(AtomicFile::partial_suffix)) {
        fs::remove(entry.path());
      }
    }
  }
}

bool is_report_of_a_run(const std::string& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);  // a write goes through links
  return target.filename() == file_name::report &&
         std::ranges::any_of(file_name::all, [&](std::string_view name) {
           return name != file_name::report && fs::exists(target.parent_path() / name, error);
         });
}

}  // namespace gradus::lab
