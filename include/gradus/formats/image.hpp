#pragma once

#include <string>

#include "gradus/autograd/tensor.hpp"

namespace gradus {

/// The [channels, height, width] of a PNG, JPEG or BMP file, from its header. Channels are 1 or 3.
Shape read_image_shape(const std::string& path);

/// The picture as u8 of `shape`, which is [1 or 3, height, width]. It is turned upright, laid on
/// white if it is transparent, cropped about its centre to those proportions, and scaled.
Tensor read_image(const std::string& path, const Shape& shape);

}  // namespace gradus
