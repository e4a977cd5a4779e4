#pragma once

#include "kernels/convolution.hpp"
#include "kernels/simd/packet.hpp"

namespace gradus::kernels {
inline namespace GRADUS_KERNEL_ISA {

template <class T>
[[gnu::always_inline]] inline void copy_values(const T* from, Index count, T* to) {
  for_each_packet<T>(count,
                     [&](Index i, Index valid) { store(to + i, load(from + i, valid), valid); });
}

template <class T>
[[gnu::always_inline]] inline void add_values(const T* from, Index count, T* to) {
  for_each_packet<T>(count, [&](Index i, Index valid) {
    store(to + i, load(to + i, valid) + load(from + i, valid), valid);
  });
}

// Images inside a border of zeros, so that a window never has to ask where it is.
struct Frame {
  Index rows, columns, channels;  // of an image
  Index top, left;                // where it lies in the frame
  Index frame_rows, frame_columns;

  Index size() const { return frame_rows * frame_columns * channels; }
  bool has_border() const { return frame_rows != rows || frame_columns != columns; }
  Index offset(Index image, Index row, Index column) const {
    return ((image * frame_rows + row) * frame_columns + column) * channels;
  }

  template <class T>
  void pad(const T* images, Index count, T* framed) const {
    const Index line = columns * channels;
    parallel_for(count, 2 * size(), [&](Index image) {
      T* written = framed + image * size();
      for (Index row = 0; row < rows; ++row) {
        T* start = framed + offset(image, top + row, left);
        vector(written, start - written).setZero();
        copy_values(images + (image * rows + row) * line, line, start);
        written = start + line;
      }
      vector(written, framed + (image + 1) * size() - written).setZero();
    });
  }

  template <class T>
  void crop(const T* framed, Index count, T* images) const {
    const Index line = columns * channels;
    parallel_for(count, 2 * size(), [&](Index image) {
      for (Index row = 0; row < rows; ++row) {
        copy_values(framed + offset(image, top + row, left), line,
                    images + (image * rows + row) * line);
      }
    });
  }
};

// A frame of the given size around a convolution's input.
inline Frame frame_of(const ConvShape& shape, Index frame_rows, Index frame_columns) {
  const auto& [rows, columns] = shape.window;
  return {rows.input,      columns.input, shape.in_channels, rows.padding,
          columns.padding, frame_rows,    frame_columns};
}

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
