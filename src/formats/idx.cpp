// A file is two zero bytes, a type code, the number of axes, each size as a u32, and the values.
// Everything is big-endian.
#include "gradus/formats/idx.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>

#include "formats/input_file.hpp"
#include "gradus/ops/compare.hpp"
#include "gradus/ops/math.hpp"
#include "gradus/train/prepare.hpp"

namespace gradus {
namespace {

namespace fs = std::filesystem;

constexpr Index most_classes = 100'000;
constexpr double test_share = 0.2;

template <class T>
Array read_values(InputFile& file, const Shape& shape) {
  double claimed = sizeof(T);  // cannot overflow
  for (const Index size : shape) {
    claimed *= static_cast<double>(size);
  }
  const auto check_held = [&](bool held) {
    throw_unless(held, "it is cut short: the shape ", shape, " takes ", fixed_text(claimed, 0),
                 " bytes, more than it holds");
  };
  check_held(file.may_hold(claimed));
  Array raw = Array::empty({static_cast<Index>(claimed)}, DType::u8);
  check_held(file.read(raw.data(), raw.numel()) == raw.numel());
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    return raw.reshape(shape);
  } else {
    Array values = Array::empty(shape, dtype_of<T>());
    for (Index i = 0, count = values.numel(); i < count; ++i) {
      std::array<std::byte, sizeof(T)> bytes{};
      std::reverse_copy(raw.data() + i * sizeof(T), raw.data() + (i + 1) * sizeof(T),
                        bytes.begin());
      values.data<Stored<T>>()[i] = +std::bit_cast<T>(bytes);
    }
    return values;
  }
}

Array read_typed(InputFile& file, int code, const Shape& shape) {
  switch (code) {
    case 0x08:
      return read_values<std::uint8_t>(file, shape);
    case 0x09:
      return read_values<std::int8_t>(file, shape);
    case 0x0B:
      return read_values<std::int16_t>(file, shape);
    case 0x0C:
      return read_values<std::int32_t>(file, shape);
    case 0x0D:
      return read_values<float>(file, shape);
    case 0x0E:
      return read_values<double>(file, shape);
    default:
      throw_error("it is not an IDX file: no type has the code ", code);
  }
}

std::string lower_case(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(),
                 [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

// "-ubyte", "-float" or "-idx3", and not the "-md5" of a checksum.
bool ends_like_idx(const std::string& name) {
  const std::string bare = name.substr(0, name.find_last_not_of("0123456789") + 1);
  const auto endings = {"idx", "byte", "short", "int", "float", "double"};
  return std::any_of(endings.begin(), endings.end(),
                     [&](const char* ending) { return bare.ends_with(ending); });
}

// The one file for a part and a kind, or an empty path. An unpacked copy stands for its archive.
fs::path find_file(const fs::path& folder, std::initializer_list<const char*> parts,
                   const char* kind) {
  const auto stem = [](const fs::path& path) {
    std::string name = lower_case(path.filename());
    std::replace(name.begin(), name.end(), '.', '-');
    return name.ends_with("-gz") ? name.substr(0, name.size() - 3) : name;
  };
  fs::path found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = stem(entry.path());
    const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
    if (entry.is_regular_file() && !name.starts_with('-') && ends_like_idx(name) && has(kind) &&
        std::any_of(parts.begin(), parts.end(), has)) {
      throw_unless(found.empty() || stem(found) == name, "both ", found.filename().string(),
                   " and ", entry.path().filename().string(), " could be the ", *parts.begin(), " ",
                   kind, "; keep one");
      found = found.empty() || found.extension() == ".gz" ? entry.path() : found;
    }
  }
  return found;
}

// Bytes stay bytes, and anything else becomes f32. Images get their channels first.
Tensor read_images(const fs::path& path) {
  Tensor images = read_idx(path);
  throw_unless(
      images.dim() >= 2 && images.dim() <= 4 && images.numel() > 0, path.filename().string(),
      " must hold at least one sample, of one to three axes, but its shape is ", images.shape());
  if (images.dtype() != DType::u8) {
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

Tensor read_labels(const fs::path& path, Index images) {
  const Tensor labels = read_idx(path).to(DType::f64);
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
  const Tensor images = read_images(images_path);
  throw_unless(images.shape().without(0) == training_images.shape().without(0),
               "its training images are ", training_images.shape().without(0),
               ", but its test images are ", images.shape().without(0));
  throw_unless(
      images.dtype() == training_images.dtype(),
      "its training and test images must both be bytes, which are divided by 255, or neither");
  return {images, read_labels(labels_path, images.size(0))};
}

}  // namespace

Tensor read_idx(const std::string& path) try {
  InputFile file(path);
  std::array<std::uint8_t, 4> magic{};
  throw_unless(file.read(magic.data(), 4) == 4 && magic[0] == 0 && magic[1] == 0,
               "it is not an IDX file, which begins with two zero bytes");
  const Shape shape = Tensor(read_values<std::uint32_t>(file, {magic[3]})).to_vector<Index>();
  Tensor values = read_typed(file, magic[2], shape);
  throw_unless(file.read(magic.data(), 1) == 0, "it holds more bytes than its shape, ", shape,
               ", takes");
  return values;
} catch (const Error& error) {
  throw_error("cannot read '", path, "': ", error.what());
}

Task read_idx_folder(const std::string& folder) try {
  const fs::path train_images = find_file(folder, {"train"}, "images");
  const fs::path train_labels = find_file(folder, {"train"}, "labels");
  const fs::path test_images = find_file(folder, {"test", "t10k"}, "images");
  const fs::path test_labels = find_file(folder, {"test", "t10k"}, "labels");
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

  const Tensor images = read_images(train_images);
  const Dataset given(images, read_labels(train_labels, images.size(0)));
  const Split sets = has_test ? Split{given, read_test_set(test_images, test_labels, images)}
                              : hold_out(given, test_share);
  Task task{fs::canonical(folder).filename(), sets.kept, sets.held_out};
  const Index last_label =
      std::max(task.train.targets().max().item<Index>(), task.test.targets().max().item<Index>());
  for (Index label = 0; label <= last_label; ++label) {
    task.class_names.push_back(to_text(label));
  }
  return task;
} catch (const std::runtime_error& error) {
  throw_error("the folder '", folder, "': ", error.what());
}

}  // namespace gradus
