#pragma once

#include "gradus/train/dataset.hpp"

namespace gradus {

// Writes a randomly shifted and mirrored copy of one image to `to`. Both lie like a sample of
// `images` [count, channels, height, width].
void augment_image(const Array& images, const std::byte* from, std::byte* to,
                   const Augmentation& augmentation, RandomStream stream);

}  // namespace gradus
