#include "train/augment.hpp"

#include <algorithm>

namespace gradus {

void augment_image(const Array& images, const std::byte* from, std::byte* to,
                   const Augmentation& augmentation, RandomStream stream) {
  const Index reach = augmentation.crop_padding;
  const auto shift = [&](Index draw) {
    return static_cast<Index>(stream.below(2 * reach + 1, draw)) - reach;
  };
  const Index down = shift(0);
  const Index right = shift(1);
  const bool mirrored = augmentation.flip && stream.below(2, 2) == 1;
  const Index channels = images.shape()[1];
  const Index height = images.shape()[2];
  const Index width = images.shape()[3];
  const Strides strides = images.strides();

  with_type(images.dtype(), [&]<class T>(T) {
    std::fill_n(reinterpret_cast<T*>(to), channels * height * width, T{});
    for (Index channel = 0; channel < channels; ++channel) {
      for (Index row = std::max<Index>(0, -down); row < std::min(height, height - down); ++row) {
        const T* source =
            reinterpret_cast<const T*>(from) + channel * strides[1] + (row + down) * strides[2];
        T* target = reinterpret_cast<T*>(to) + channel * strides[1] + row * strides[2];
        for (Index column = std::max<Index>(0, -right); column < std::min(width, width - right);
             ++column) {
          target[(mirrored ? width - 1 - column : column) * strides[3]] =
              source[(column + right) * strides[3]];
        }
      }
    }
  });
}

}  // namespace gradus
