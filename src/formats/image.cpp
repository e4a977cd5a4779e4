#include "gradus/formats/image.hpp"

#include <libexif/exif-data.h>
#include <stb_image.h>
#include <stb_image_resize.h>

#include <algorithm>
#include <array>

#include "formats/image_file.hpp"
#include "formats/input_file.hpp"
#include "gradus/ops/indexing.hpp"

namespace gradus {
namespace {

constexpr Index most_pixels = 250'000'000;
constexpr Index most_file_bytes = Index{1} << 30;
constexpr int white = 255;

bool is_png(std::string_view file) {
  return file.starts_with("\x89PNG");
}

bool is_jpeg(std::string_view file) {
  return file.starts_with("\xff\xd8");
}

const stbi_uc* bytes_of(std::string_view file) {
  return reinterpret_cast<const stbi_uc*>(file.data());
}

std::string read_file(const std::string& path) {
  std::string start(4, '\0');
  InputFile(path).read(start.data(), std::ssize(start));
  throw_unless(is_png(start) || is_jpeg(start) || start.starts_with("BM"),
               "it is not a PNG, JPEG or BMP image");
  return InputFile(path).read_all(most_file_bytes);
}

// The smallest file, in the format of this one, that can hold such a picture.
Index least_bytes(std::string_view file, Index width, Index height) {
  if (is_png(file)) {
    return width * height / 8 / 1032;  // a bit a pixel, at deflate's best ratio
  }
  if (is_jpeg(file)) {
    return width * height / 64 / 8;  // a bit for each block of 8x8
  }
  const auto u16_at = [&](Index i) {
    throw_unless(i + 1 < std::ssize(file), damaged_image);
    return bytes_of(file)[i] | bytes_of(file)[i + 1] << 8;
  };
  const Index first_pixel = u16_at(10) + (Index{u16_at(12)} << 16);
  const Index bits_per_pixel = u16_at(u16_at(14) == 12 ? 24 : 28);  // the oldest header is shorter
  return first_pixel + height * 4 * pieces_in(width * bits_per_pixel, 32);
}

ImageHeader read_png_or_bmp_header(std::string_view file) {
  int width = 0;
  int height = 0;    // negative in a BMP that is stored from the top
  int channels = 0;  // grey, grey and alpha, colour, or colour and alpha
  throw_unless(stbi_info_from_memory(bytes_of(file), file.size(), &width, &height, &channels) != 0,
               "its header is damaged, or claims too many pixels");
  return {width, std::abs(height), channels <= 2 ? 1 : 3,
          is_png(file) ? check_png_chunks(file) : ""};
}

// A decoder takes the memory that a header asks for, and stb_image makes up what a BMP lacks.
ImageHeader read_header(std::string_view file) {
  ImageHeader header = is_jpeg(file) ? read_jpeg_header(file) : read_png_or_bmp_header(file);
  const Index pixels = Index{header.width} * header.height;
  throw_unless(pixels > 0 && pixels <= most_pixels, "it claims ", header.width, "x", header.height,
               " pixels, and the limit is ", most_pixels);
  throw_unless(least_bytes(file, header.width, header.height) <= std::ssize(file),
               "it is too short for its ", header.width, "x", header.height, " pixels");
  return header;
}

// A camera stores its sensor's rows, and a tag that says how to show them.
struct Orientation {
  bool transposes = false;  // first
  bool flips_rows = false;
  bool flips_columns = false;
};

Orientation read_orientation(const ImageHeader& header) {
  constexpr std::array<Orientation, 9> by_tag{{{},
                                               {},
                                               {.flips_columns = true},
                                               {.flips_rows = true, .flips_columns = true},
                                               {.flips_rows = true},
                                               {.transposes = true},
                                               {.transposes = true, .flips_columns = true},
                                               {true, true, true},
                                               {.transposes = true, .flips_rows = true}}};
  if (header.exif.empty()) {
    return {};
  }
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
      exif_data_new_from_data(bytes_of(header.exif), header.exif.size()), exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < sizeof(ExifShort)) {
    return {};
  }
  const ExifShort tag = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return tag < by_tag.size() ? by_tag[tag] : Orientation();
}

// Each pixel is `channels` values and an alpha, since only decoding finds a PNG's transparent
// colour.
template <class Value>
Pixels decode_with_alpha(std::string_view file, Index channels,
                         Value* (*load)(const stbi_uc*, int, int*, int*, int*, int)) {
  ImageHeader known;
  Value* values =
      load(bytes_of(file), file.size(), &known.width, &known.height, &known.channels, channels + 1);
  throw_unless(values != nullptr, damaged_image);
  return {reinterpret_cast<stbi_uc*>(values), stbi_image_free};
}

// From 16 bits to 8, in place. With the whole range, that keeps each value's high byte.
void narrow(stbi_uc* pixels, Index count, Index channels, PixelRange range) {
  const auto* values = reinterpret_cast<const stbi_us*>(pixels);
  for (Index i = 0; i < count * (channels + 1); ++i) {
    const bool is_alpha = i % (channels + 1) == channels;
    const auto [low, high] = is_alpha ? PixelRange() : range;
    const int above_low = std::clamp<int>(values[i], low, high) - low;
    pixels[i] = std::min(above_low * 256 / (high - low), white);
  }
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

Pixels decode_with_stb(std::string_view file, Index count, Index channels, PixelRange range) {
  const bool has_16_bits = stbi_is_16_bit_from_memory(bytes_of(file), file.size()) != 0;
  Pixels pixels = has_16_bits ? decode_with_alpha(file, channels, stbi_load_16_from_memory)
                              : decode_with_alpha(file, channels, stbi_load_from_memory);
  if (has_16_bits) {
    narrow(pixels.get(), count, channels, range);
  }
  lay_on_white(pixels.get(), count, channels);
  return pixels;
}

// The largest middle part with the proportions of `result`, [height, width, channels], scaled to
// it.
void crop_and_scale(const stbi_uc* pixels, const ImageHeader& source, const Array& result) {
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
  const ImageHeader header = read_header(read_file(path));
  return read_orientation(header).transposes ? Shape{header.channels, header.width, header.height}
                                             : Shape{header.channels, header.height, header.width};
}

std::optional<PixelRange> read_pixel_range(const std::string& path) {
  if (stbi_is_16_bit(path.c_str()) == 0) {
    return std::nullopt;
  }
  const std::string file = read_file(path);
  const ImageHeader header = read_header(file);
  const Pixels pixels = decode_with_alpha(file, header.channels, stbi_load_16_from_memory);
  const auto* pixel = reinterpret_cast<const stbi_us*>(pixels.get());
  std::optional<PixelRange> range;
  for (Index i = 0; i < Index{header.width} * header.height; ++i, pixel += header.channels + 1) {
    if (const stbi_us* alpha = pixel + header.channels; *alpha > 0) {
      const auto [lowest, highest] = std::minmax_element(pixel, alpha);
      range = covering(range, {*lowest, *highest});
    }
  }
  return range;
}

Tensor read_image(const std::string& path, const Shape& shape, PixelRange range) {
  return read_image_for(path, {.sample_shape = shape, .pixel_range = range});
}

Tensor read_image_for(const std::string& path, const Schema& schema) {
  const Shape& shape = schema.sample_shape;
  const PixelRange range = schema.pixel_range;
  throw_unless(
      shape.size() == 3 && (shape[0] == 1 || shape[0] == 3) && shape[1] > 0 && shape[2] > 0,
      "read_image: the shape must be [1 or 3, height, width], but it is ", shape);
  throw_unless(0 <= range.black && range.black < range.white && range.white <= PixelRange().white,
               "read_image: the range must rise within 0 to 65535, but it is ", range.black, " to ",
               range.white);
  const std::string file = read_file(path);
  const ImageHeader header = read_header(file);
  Pixels pixels = is_jpeg(file) ? decode_jpeg(file, shape[0]) : Pixels(nullptr, std::free);
  if (!is_jpeg(file) || schema.stb_jpegs) {  // libjpeg has still checked that the file is whole
    pixels = decode_with_stb(file, Index{header.width} * header.height, shape[0], range);
  }

  // Turning the picture costs least once it is small.
  const Orientation turn = read_orientation(header);
  const Array small = Array::empty(
      {shape[turn.transposes ? 2 : 1], shape[turn.transposes ? 1 : 2], shape[0]}, DType::u8);
  crop_and_scale(pixels.get(), header, small);
  Tensor image = small.permute(turn.transposes ? Dims{2, 1, 0} : Dims{2, 0, 1});
  image = turn.flips_rows ? flip(image, 1) : image;
  return turn.flips_columns ? flip(image, 2) : image;
}

}  // namespace gradus
