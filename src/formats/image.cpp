#include "gradus/formats/image.hpp"

#include <libexif/exif-data.h>
#include <stb_image.h>
#include <stb_image_resize.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "formats/input_file.hpp"
#include "gradus/ops/indexing.hpp"

namespace gradus {
namespace {

constexpr Index most_pixels = 250'000'000;
constexpr Index most_file_bytes = Index{1} << 30;
constexpr int white = 255;

struct Header {
  int width = 0;
  int height = 0;
  int channels = 0;  // grey, grey and alpha, colour, or colour and alpha
};

// Enough of a file's first bytes to tell its format.
std::string read_start(const std::string& path) {
  std::string start(32, '\0');
  InputFile(path).read(start.data(), std::ssize(start));
  throw_unless(
      start.starts_with("\x89PNG") || start.starts_with("\xff\xd8") || start.starts_with("BM"),
      "it is not a PNG, JPEG or BMP image");
  return start;
}

// The smallest file, in the format of `start`, that can hold such a picture.
Index least_bytes(std::string_view start, Index width, Index height) {
  if (start.starts_with("\x89PNG")) {
    return width * height / 8 / 1032;  // a bit a pixel, at deflate's best ratio
  }
  if (start.starts_with("\xff\xd8")) {
    return width * height / 64 / 8;  // a bit for each block of 8x8
  }
  const auto u16_at = [&](int i) { return (start[i] & 0xFF) | (start[i + 1] & 0xFF) << 8; };
  const Index first_pixel = u16_at(10);
  const Index bits_per_pixel = u16_at(u16_at(14) == 12 ? 24 : 28);  // the oldest header is shorter
  return first_pixel + height * 4 * pieces_in(width * bits_per_pixel, 32);
}

// stb_image believes a header, and makes up the pixels that a file lacks.
Header read_header(const std::string& path) {
  const std::string start = read_start(path);
  Header header;
  throw_unless(stbi_info(path.c_str(), &header.width, &header.height, &header.channels) != 0,
               "its header is damaged, or claims too many pixels");
  header.height = std::abs(header.height);  // negative in a BMP that is stored from the top
  const Index pixels = Index{header.width} * header.height;
  throw_unless(pixels > 0 && pixels <= most_pixels, "it claims ", header.width, "x", header.height,
               " pixels, and the limit is ", most_pixels);
  throw_unless(least_bytes(start, header.width, header.height) <=
                   static_cast<Index>(std::filesystem::file_size(path)),
               "it is too short for its ", header.width, "x", header.height, " pixels");
  return header;
}

// A camera stores its sensor's rows, and a tag that says how to show them.
struct Orientation {
  bool transposes = false;  // first
  bool flips_rows = false;
  bool flips_columns = false;
};

Orientation read_orientation(const std::string& file) {
  constexpr std::array<Orientation, 9> by_tag{{{},
                                               {},
                                               {.flips_columns = true},
                                               {.flips_rows = true, .flips_columns = true},
                                               {.flips_rows = true},
                                               {.transposes = true},
                                               {.transposes = true, .flips_columns = true},
                                               {true, true, true},
                                               {.transposes = true, .flips_rows = true}}};
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(file.data()), file.size()),
      exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < sizeof(ExifShort)) {
    return {};
  }
  const ExifShort tag = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return tag < by_tag.size() ? by_tag[tag] : Orientation();
}

// Drops the alpha that follows each pixel's `channels` values, in place.
void lay_on_white(stbi_uc* pixels, Index count, Index channels) {
  for (Index i = 0; i < count; ++i) {
    const stbi_uc* from = pixels + i * (channels + 1);
    const int alpha = from[channels];
    for (Index c = 0; c < channels; ++c) {
      pixels[i * channels + c] = (from[c] * alpha + white * (white - alpha) + white / 2) / white;
    }
  }
}

// The largest middle part with the proportions of `result`, [height, width, channels], scaled to
// it.
void crop_and_scale(const stbi_uc* pixels, const Header& source, const Array& result) {
  const Index height = result.shape()[0];
  const Index width = result.shape()[1];
  const Index channels = result.shape()[2];
  const Index rows = std::clamp<Index>(source.width * height / width, 1, source.height);
  const Index columns = std::clamp<Index>(source.height * width / height, 1, source.width);
  const Index stride = source.width * channels;
  const stbi_uc* corner =
      pixels + (source.height - rows) / 2 * stride + (source.width - columns) / 2 * channels;
  if (rows == height && columns == width) {
    for (Index row = 0; row < height; ++row) {
      std::copy_n(corner + row * stride, width * channels,
                  result.data<stbi_uc>() + row * width * channels);
    }
    return;
  }
  const stbir_filter filter = rows > height ? STBIR_FILTER_BOX : STBIR_FILTER_TRIANGLE;
  throw_unless(
      stbir_resize_uint8_generic(corner, columns, rows, stride, result.data<stbi_uc>(), width,
                                 height, 0, channels, STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP,
                                 filter, STBIR_COLORSPACE_LINEAR, nullptr) != 0,
      "there is no memory to scale it");
}

}  // namespace

Shape read_image_shape(const std::string& path) {
  const Header header = read_header(path);
  return {header.channels <= 2 ? 1 : 3, header.height, header.width};
}

Tensor read_image(const std::string& path, const Shape& shape) {
  throw_unless(
      shape.size() == 3 && (shape[0] == 1 || shape[0] == 3) && shape[1] > 0 && shape[2] > 0,
      "read_image: the shape must be [1 or 3, height, width], but it is ", shape);
  Header header = read_header(path);
  const std::string file = InputFile(path).read_all(most_file_bytes);
  const bool is_jpeg = file.starts_with('\xff');
  // Only decoding finds a PNG's transparent colour, so all but JPEGs are read with an alpha.
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
      stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(file.data()), file.size(),
                            &header.width, &header.height, &header.channels,
                            shape[0] + (is_jpeg ? 0 : 1)),
      stbi_image_free);
  throw_unless(pixels != nullptr, "it is damaged or cut short");
  if (!is_jpeg) {
    lay_on_white(pixels.get(), Index{header.width} * header.height, shape[0]);
  }

  // Turning the picture costs least once it is small.
  const Orientation turn = is_jpeg ? read_orientation(file) : Orientation();
  const Array small = Array::empty(
      {shape[turn.transposes ? 2 : 1], shape[turn.transposes ? 1 : 2], shape[0]}, DType::u8);
  crop_and_scale(pixels.get(), header, small);
  Tensor image = small.permute(turn.transposes ? Dims{2, 1, 0} : Dims{2, 0, 1});
  image = turn.flips_rows ? flip(image, 1) : image;
  return turn.flips_columns ? flip(image, 2) : image;
}

}  // namespace gradus
