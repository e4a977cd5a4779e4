#pragma once

#include <optional>
#include <string>

#include "gradus/autograd/tensor.hpp"
#include "gradus/formats/schema.hpp"

namespace gradus {

/// The [channels, height, width] of a PNG, JPEG or BMP file, once upright. Channels are 1 or 3.
Shape read_image_shape(const std::string& path);

/// The lowest and the highest value that show in a 16-bit PNG. Other pictures have no such range.
std::optional<PixelRange> read_pixel_range(const std::string& path);

/// The picture as u8 of `shape`, which is [1 or 3, height, width]. It is turned upright, laid on
/// white if it is transparent, cropped about its centre to those proportions, and scaled.
/// If it has 16 bits, `range` is spread over the bytes; give all pictures of a set the same one.
Tensor read_image(const std::string& path, const Shape& shape, PixelRange range = {});

}  // namespace gradus
