// A folder like MNIST's: an array of inputs and one of labels, to train on and maybe to test on.
#include <algorithm>

#include "formats/cell_text.hpp"
#include "formats/readers.hpp"
#include "gradus/formats/idx.hpp"
#include "gradus/formats/npy.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/math.hpp"
#include "gradus/train/prepare.hpp"

namespace gradus {
namespace {

using Words = std::initializer_list<const char*>;

// In lower case, with dashes between its words, and without ".gz".
std::string plain_name(const fs::path& path) {
  std::string name = folded(path.filename().string());
  std::replace_if(
      name.begin(), name.end(), [](char letter) { return letter == '.' || letter == '_'; }, '-');
  return name.ends_with("-gz") ? name.substr(0, name.size() - 3) : name;
}

// "-ubyte", "-idx3" or "-npy", and not the "-md5" of a checksum.
bool is_array_file(const fs::directory_entry& entry) {
  const std::string name = plain_name(entry);
  const std::string bare = name.substr(0, name.find_last_not_of("0123456789") + 1);
  const Words endings{"idx", "byte", "short", "int", "float", "double", "npy"};
  return !name.starts_with('-') && entry.is_regular_file() &&
         std::any_of(endings.begin(), endings.end(),
                     [&](const char* ending) { return bare.ends_with(ending); });
}

// The one file for a part and a kind, or an empty path. An unpacked copy stands for its archive.
fs::path find_file(const fs::path& folder, Words parts, Words kinds) {
  fs::path found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = plain_name(entry);
    const auto has = [&](const char* word) { return ("-" + name).find(word) != std::string::npos; };
    if (is_array_file(entry) && std::any_of(kinds.begin(), kinds.end(), has) &&
        std::any_of(parts.begin(), parts.end(), has)) {
      throw_unless(found.empty() || plain_name(found) == name, "both ", found.filename().string(),
                   " and ", entry.path().filename().string(), " could be the ", *parts.begin(), " ",
                   *kinds.begin(), "; keep one");
      found = found.empty() || found.extension() == ".gz" ? entry.path() : found;
    }
  }
  return found;
}

Tensor read_array(const fs::path& path) {
  return is_npy_file(path) ? read_npy(path) : read_idx(path);
}

bool holds_truth_values(const Tensor& bytes) {
  const Array values = bytes.array().contiguous();
  const auto* first = values.data<std::uint8_t>();
  return std::all_of(first, first + values.numel(), [](std::uint8_t value) { return value <= 1; });
}

Tensor read_labels(const fs::path& path, Index images) {
  const Tensor labels = read_array(path).to(DType::f64).flatten();
  throw_unless(labels.shape() == Shape{images},
               "there must be a label for each image, but there are ", images, " images, and ",
               path.filename().string(), " is ", labels.shape());
  const Tensor sound = (labels >= 0) & (labels < most_classes) & (labels == floor(labels));
  const auto worst = sound.argmin().item<Index>();
  throw_unless(sound[worst].item<bool>(), path.filename().string(),
               ": a label must be a whole number from 0 to ", most_classes - 1,
               ", but the one at position ", worst, " is ", rounded_text(labels[worst].item(), 15));
  return labels.to(DType::i64);
}

Dataset read_test_set(const fs::path& images_path, const fs::path& labels_path,
                      const Tensor& training_images) {
  const Tensor images = read_sample_array(images_path, training_images.dtype() == DType::u8);
  throw_unless(images.shape().without(0) == training_images.shape().without(0),
               "its training images are ", training_images.shape().without(0),
               ", but its test images are ", images.shape().without(0));
  throw_unless(
      images.dtype() == training_images.dtype(),
      "its training and test images must both be bytes, which are divided by 255, or neither");
  return {images, read_labels(labels_path, images.size(0))};
}

}  // namespace

bool holds_arrays(const fs::path& folder) {
  return std::any_of(fs::directory_iterator(folder), {}, [](const fs::directory_entry& entry) {
    return is_array_file(entry) && plain_name(entry).find("train") != std::string::npos;
  });
}

Tensor read_sample_array(const fs::path& path, bool takes_pixels) {
  Tensor images = read_array(path);
  throw_unless(
      images.dim() >= 2 && images.dim() <= 4 && images.numel() > 0, path.filename().string(),
      " must hold at least one sample, of one to three axes, but its shape is ", images.shape());
  if (images.dtype() != DType::u8 || (!takes_pixels && holds_truth_values(images))) {
    images = images.to(DType::f32);
    const Tensor sound = is_finite(images).flatten(1).all(1);
    throw_unless(sound.all().item<bool>(), path.filename().string(), ": the image at position ",
                 sound.argmin().item<Index>(), " holds a value that is not finite");
  }
  if (images.dim() == 3) {
    return images.unsqueeze(1);
  }
  const bool channels_last = images.dim() == 4 && images.size(3) <= 4 && images.size(1) > 4;
  return channels_last ? images.permute({0, 3, 1, 2}) : images;
}

Task read_array_folder(const fs::path& folder, const std::optional<Schema>& trained,
                       Coding coding) {
  const fs::path train_images = find_file(folder, {"train"}, {"images", "-x-"});
  const fs::path train_labels = find_file(folder, {"train"}, {"labels", "-y-"});
  const fs::path test_images = find_file(folder, {"test", "t10k"}, {"images", "-x-"});
  const fs::path test_labels = find_file(folder, {"test", "t10k"}, {"labels", "-y-"});
  const auto check_found = [](const fs::path& path, const char* example) {
    throw_unless(!path.empty(), "it has no file named like ", example, ", with or without .gz");
  };
  check_found(train_images, "train-images-idx3-ubyte");
  check_found(train_labels, "train-labels-idx1-ubyte");
  const bool has_test = !test_images.empty() || !test_labels.empty();
  if (has_test) {
    check_found(test_images, "t10k-images-idx3-ubyte");
    check_found(test_labels, "t10k-labels-idx1-ubyte");
  }

  const bool takes_pixels = trained ? trained->pixels : coding == Coding::format_1;
  const Tensor images = read_sample_array(train_images, takes_pixels);
  const Dataset given(images, read_labels(train_labels, images.size(0)));
  const Split sets = has_test ? Split{given, read_test_set(test_images, test_labels, images)}
                              : hold_out(given, test_share, repeats_for(coding));
  Task task{"", sets.kept, sets.held_out};
  const Index last_label =
      std::max(task.train.targets().max().item<Index>(), task.test.targets().max().item<Index>());
  for (Index label = 0; label <= last_label; ++label) {
    task.schema.class_names.push_back(to_text(label));
  }
  return task;
}

}  // namespace gradus
