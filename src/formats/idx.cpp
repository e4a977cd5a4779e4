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
  const auto check_held = [&](Index held) {
    throw_unless(claimed <= static_cast<double>(held), "it is cut short: the shape ", shape,
                 " takes ", fixed_text(claimed, 0), " bytes, more than it holds");
  };
  check_held(file.most_bytes());
  Array raw = Array::empty({static_cast<Index>(claimed)}, DType::u8);
  check_held(file.read(raw.data(), raw.numel()));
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
    const bool is_idx = name.ends_with("byte") ||
                        name.substr(0, name.find_last_not_of("0123456789") + 1).ends_with("idx");
    if (entry.is_regular_file() && !name.starts_with('-') && is_idx && has(kind) &&
        std::any_of(parts.begin(), parts.end(), has)) {
      throw_unless(found.empty() || stem(found) == name, "both ", found.filename().string(),
                   " and ", entry.path().filename().string(), " could be the ", *parts.begin(), " ",
                   kind, "; keep one");
      found = found.empty() || found.extension() == ".gz" ? entry.path() : found;
    }
  }
  return found;
}

Dataset read_pair(const fs::path& images_path, const fs::path& labels_path) {
  Tensor images = read_idx(images_path);
  const Tensor labels = read_idx(labels_path);
  throw_unless(images.dim() >= 2 && images.dim() <= 4 && images.numel() > 0 &&
                   labels.shape() == Shape{images.size(0)},
               "there must be a label for each image, but ", images_path.filename().string(),
               " is ", images.shape(), " and ", labels_path.filename().string(), " is ",
               labels.shape());
  const Tensor numbers = labels.to(DType::f64);
  const Tensor sound = (numbers >= 0) & (numbers < most_classes) & (numbers == floor(numbers));
  const auto worst = sound.argmin().item<Index>();
  throw_unless(sound[worst].item<bool>(), labels_path.filename().string(),
               ": a label must be a whole number from 0 to ", most_classes - 1,
               ", but the one at position ", worst, " is ", numbers[worst].item());
  if (images.dim() == 3) {
    images = images.unsqueeze(1);
  } else if (images.dim() == 4 && images.size(3) <= 4 && images.size(1) > 4) {
    images = images.permute({0, 3, 1, 2});
  }  // the channels were last
  return {images.dtype() == DType::u8 ? images : images.to(DType::f32), labels.to(DType::i64)};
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

  const Dataset given = read_pair(train_images, train_labels);
  const Split sets =
      has_test ? Split{given, read_pair(test_images, test_labels)} : hold_out(given, test_share);
  throw_unless(sets.kept.sample_shape() == sets.held_out.sample_shape(), "its training images are ",
               sets.kept.sample_shape(), ", but its test images are ",
               sets.held_out.sample_shape());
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
