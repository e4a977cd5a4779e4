#pragma once

#include "gradus/runtime/index.hpp"

namespace gradus::kernels {

// How a window slides along one axis of an image.
struct Slide {
  Index input, output, size, stride, padding, dilation;

  // Where tap `tap` of window `position` falls. Outside [0, input) is padding.
  [[gnu::always_inline]] Index source(Index position, Index tap) const {
    return position * stride - padding + tap * dilation;
  }
  [[gnu::always_inline]] Index padded_input() const { return input + 2 * padding; }
};

// Images are channels-last in every kernel: [images, rows, columns, channels].
struct Window {
  Slide rows, columns;

  [[gnu::always_inline]] Index input_pixels() const { return rows.input * columns.input; }
  [[gnu::always_inline]] Index output_pixels() const { return rows.output * columns.output; }
  [[gnu::always_inline]] Index taps() const { return rows.size * columns.size; }
};

}  // namespace gradus::kernels
