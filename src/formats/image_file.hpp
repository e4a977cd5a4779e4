#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "gradus/autograd/tensor.hpp"
#include "gradus/formats/schema.hpp"

// What image.cpp needs of each format. A `file` is all of a file's bytes.
namespace gradus {

constexpr auto damaged_image = "it is damaged or cut short";
constexpr std::string_view exif_prefix{"Exif\0\0", 6};

struct ImageHeader {
  int width = 0;  // as stored, which may be on its side
  int height = 0;
  int channels = 0;       // 1 or 3
  std::string exif = {};  // with its prefix; empty if there is none
};

// The least range that holds both.
inline PixelRange covering(const std::optional<PixelRange>& so_far, PixelRange more) {
  const PixelRange first = so_far.value_or(more);
  return {std::min(first.black, more.black), std::max(first.white, more.white)};
}

// [height, width, channels], and how to free them.
using Pixels = std::unique_ptr<std::uint8_t, void (*)(void*)>;

// `read_image`, with the range and the decoder that the schema names, in its `sample_shape`.
Tensor read_image_for(const std::string& path, const Schema& schema);

ImageHeader read_jpeg_header(std::string_view file);
Pixels decode_jpeg(std::string_view file, Index channels);

// Throws if a chunk of the picture is cut short or fails its checksum. Returns the EXIF data.
std::string check_png_chunks(std::string_view file);

}  // namespace gradus
