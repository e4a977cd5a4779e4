#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gradus::lab {

// The folder that a command writes to. No other run can use it while this object exists.
class OutputFolder {
 public:
  // An empty path asks for a fresh one: runs/NAME-1, or the next number that is free.
  OutputFolder(const std::string& path, const std::string& name);
  ~OutputFolder();
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  std::string path() const { return path_; }
  std::string file(const std::string& name) const { return path_ / name; }
  bool holds(const std::string& name) const;

  // Throws, with `advice`, if writing these files would overwrite any.
  void refuse_to_overwrite(const std::vector<std::string>& names, const std::string& advice) const;

  // Clears away what a killed run left half-written under these names.
  void remove_partial(const std::vector<std::string>& names) const;

 private:
  std::filesystem::path path_;
  bool created_ = false;
  int lock_ = -1;
};

}  // namespace gradus::lab
