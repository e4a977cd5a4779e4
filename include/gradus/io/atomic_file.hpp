#pragma once

#include <string>
#include <string_view>

namespace gradus {

/// A file that appears whole or not at all. It is written under a temporary name, and takes the
/// place of any earlier file only at `commit`, once it is safely on disk.
class AtomicFile {
 public:
  /// How the temporary name ends. Only a killed process leaves such a file behind.
  static constexpr std::string_view partial_suffix = ".partial";

  explicit AtomicFile(const std::string& path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  /// Goes back to the start, so that the next `write` replaces the first bytes.
  void rewind();
  void commit();

 private:
  void check(bool succeeded) const;

  std::string path_;
  std::string temporary_path_;
  int descriptor_ = -1;
};

/// Writes a whole file that way.
void write_file_atomically(const std::string& path, std::string_view contents);

}  // namespace gradus
