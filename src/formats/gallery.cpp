#include "formats/gallery.hpp"

#include <algorithm>
#include <set>

#include "formats/cell_text.hpp"
#include "formats/image_file.hpp"
#include "formats/message_text.hpp"
#include "formats/text_file.hpp"
#include "gradus/formats/image.hpp"
#include "gradus/runtime/parallel.hpp"

namespace gradus {
namespace {

constexpr Index largest_default_side = 64;
constexpr Index largest_side = 4096;
constexpr int wide_range = 1 << 14;  // of 16-bit values; their high bytes then have 64 levels
constexpr Index cost_of_an_image = Index{1} << 24;  // any is worth a thread

// What systems leave behind, such as ".DS_Store", "._1.jpg" and the thumbnails of a NAS.
bool is_hidden(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with('.') || name == "__MACOSX" || name == "@eaDir";
}

std::string class_name_of(const fs::path& folder) try {
  return to_utf8(folder.filename(), "UTF-8");
} catch (const Error&) {
  throw_error("the name of the folder ", shown(folder.string()), " is not UTF-8; rename it");
}

template <class Read>
void try_each(Pictures& pictures, const Read& read) {
  parallel_for(std::ssize(pictures), cost_of_an_image, [&](Index i) {
    try {
      read(i);
    } catch (const std::runtime_error& error) {
      pictures[i].failure = error.what();
    }
  });
}

}  // namespace

// The formats that cannot be decoded count too, so that they are named as unreadable.
bool is_image_file(const fs::path& path) {
  return is_one_of(path.extension().string(),
                   {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".heic", ".heif",
                    ".avif", ".webp", ".tif", ".tiff"});
}

std::vector<fs::path> subfolders(const fs::path& folder) {
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (std::error_code error; entry.is_directory(error) && !is_hidden(entry)) {
      found.push_back(entry);
    }
  }
  std::sort(found.begin(), found.end());
  return found;
}

Pictures Gallery::list(const fs::path& folder, const std::string& class_name) {
  Pictures pictures;
  std::set<fs::path> visited{fs::canonical(folder)};  // links may form a loop
  const auto links = fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator entry(folder, links), end; entry != end; ++entry) {
    std::error_code error;
    const bool is_folder = entry->is_directory(error);
    if (is_hidden(*entry) || (is_folder && !visited.insert(fs::canonical(*entry)).second)) {
      entry.disable_recursion_pending();
    } else if (!is_folder && is_image_file(*entry)) {
      pictures.push_back({entry->path(), class_name});
    } else if (!is_folder) {
      strays_.push_back(shown(name_of(entry->path())));
    }
  }
  std::sort(pictures.begin(), pictures.end(),
            [](const Picture& a, const Picture& b) { return a.path < b.path; });
  return pictures;
}

Pictures Gallery::list_classes(const fs::path& folder) {
  Pictures pictures;
  for (const fs::path& subfolder : subfolders(folder)) {
    const Pictures more = list(subfolder, class_name_of(subfolder));
    pictures.insert(pictures.end(), more.begin(), more.end());
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (is_image_file(entry) && !is_hidden(entry)) {
      strays_.push_back(shown(name_of(entry.path())));
    }
  }
  return pictures;
}

Shape Gallery::choose_shape(Pictures& pictures, std::optional<Index> size) {
  std::vector<Shape> shapes(pictures.size());
  try_each(pictures, [&](Index i) { shapes[i] = read_image_shape(pictures[i].path); });
  std::erase(shapes, Shape());
  drop_failures(pictures);
  Index channels = 1;
  std::vector<Index> sides;
  for (const Shape& shape : shapes) {
    channels = std::max(channels, shape[0]);
    sides.push_back(std::min(shape[1], shape[2]));
  }
  const Shape first = shapes[0].with(0, channels);
  const bool alike = std::all_of(shapes.begin(), shapes.end(), [&](const Shape& shape) {
    return shape.with(0, channels) == first;
  });
  if (!size && alike && std::max(first[1], first[2]) <= largest_default_side) {
    return first;
  }
  std::sort(sides.begin(), sides.end());
  const Index side = size.value_or(std::min(sides[sides.size() / 2], largest_default_side));
  throw_unless(side >= 1 && side <= largest_side, "--size must be from 1 to ", largest_side);
  notes_.push_back(concat_text("images: cropped and scaled to ", side, "x", side, " (--size)"));
  return {channels, side, side};
}

PixelRange Gallery::choose_range(Pictures& pictures) {
  std::vector<std::optional<PixelRange>> ranges(pictures.size());
  try_each(pictures, [&](Index i) { ranges[i] = read_pixel_range(pictures[i].path); });
  drop_failures(pictures);
  std::optional<PixelRange> used;
  Index measured = 0;
  for (const std::optional<PixelRange>& range : ranges) {
    if (range) {
      used = covering(used, *range);
      ++measured;
    }
  }
  if (used && measured < std::ssize(pictures)) {
    used->black = 0;  // as it is in the 8-bit pictures beside them
  }
  if (!used || used->white == used->black || used->white - used->black >= wide_range) {
    return {};
  }
  notes_.push_back(concat_text("16-bit images: ", used->black, " is taken as black, and ",
                               used->white, " as white"));
  return *used;
}

Tensor Gallery::decode(Pictures& pictures, const Schema& schema) {
  const Shape& shape = schema.sample_shape;
  const Index count = std::ssize(pictures);
  const Index bytes = shape.product();
  throw_unless(count * bytes <= most_input_bytes, count, " images of ", shape,
               " would take more than the limit of ", most_input_bytes >> 30,
               " GiB; give a smaller --size");
  const Array all = Array::empty(shape.with_inserted(0, count), DType::u8, {0, 2, 3, 1});
  try_each(pictures, [&](Index i) {
    const Array image = read_image_for(pictures[i].path, schema).array().in_order({1, 2, 0});
    std::copy_n(image.data(), bytes, all.data() + i * bytes);
  });
  Index kept = 0;
  for (Index i = 0; i < count; ++i) {
    if (pictures[i].failure.empty() && kept++ != i) {
      std::copy_n(all.data() + i * bytes, bytes, all.data() + (kept - 1) * bytes);
    }
  }
  drop_failures(pictures);
  return all.slice(0, 0, kept);
}

std::string Gallery::name_of(const fs::path& path) const {
  const fs::path relative = path.lexically_relative(root_);
  return relative.empty() || relative == "." || *relative.begin() == ".." ? path : relative;
}

Notes Gallery::notes() {
  Notes all = notes_;
  std::sort(strays_.begin(), strays_.end());
  if (!strays_.empty()) {
    all.push_back(concat_text("skipped: ", counted(std::ssize(strays_), "stray file"), ": ",
                              short_list(strays_)));
  }
  if (!unreadable_.empty()) {
    all.push_back(concat_text("unreadable: ", counted(std::ssize(unreadable_), "image"), ": ",
                              short_list(unreadable_)));
  }
  return all;
}

void Gallery::drop_failures(Pictures& pictures) {
  for (const Picture& picture : pictures) {
    if (!picture.failure.empty()) {
      unreadable_.push_back(concat_text(shown(name_of(picture.path)), " (", picture.failure, ")"));
    }
  }
  std::erase_if(pictures, [](const Picture& picture) { return !picture.failure.empty(); });
  throw_unless(!pictures.empty(), "no image can be read: ", short_list(unreadable_));
}

}  // namespace gradus
