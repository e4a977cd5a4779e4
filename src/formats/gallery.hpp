#pragma once

#include "formats/readers.hpp"

namespace gradus {

struct Picture {
  std::string path;
  std::string class_name = {};
  std::string failure = {};  // why it cannot be read
};

using Pictures = std::vector<Picture>;

// Sorted, and without the hidden ones.
std::vector<fs::path> subfolders(const fs::path& folder);

// Finds and decodes the pictures below one folder, and remembers what it had to leave out.
class Gallery {
 public:
  explicit Gallery(fs::path root) : root_(std::move(root)) {}

  // At any depth, sorted by path.
  Pictures list(const fs::path& folder, const std::string& class_name = "");

  // Those in the subfolders, each of which is a class.
  Pictures list_classes(const fs::path& folder);

  // Small pictures of one size stay as they are. Others become squares of their usual size.
  Shape choose_shape(Pictures& pictures, std::optional<Index> size);

  // One range for all 16-bit pictures, so that a dark one stays darker than a bright one.
  PixelRange choose_range(Pictures& pictures);

  // [pictures, sample_shape...], with the channels last in memory. Unreadable ones leave the list.
  Tensor decode(Pictures& pictures, const Schema& schema);

  // The path from the root.
  std::string name_of(const fs::path& path) const;

  Notes notes();

 private:
  void drop_failures(Pictures& pictures);

  fs::path root_;
  std::vector<std::string> strays_, unreadable_;
  Notes notes_;
};

}  // namespace gradus
