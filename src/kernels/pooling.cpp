// A task is one image. Channels lie side by side, so a packet holds one pixel's channels.
#include "kernels/pooling.hpp"

#include "kernels/simd/packet.hpp"

namespace gradus::kernels {
namespace {

// The pixels [first, end) that a window covers along one axis, and where its tap 0 would be.
struct Extent {
  Index origin, first, end;
};

Extent extent_of(const Slide& slide, Index position, bool adaptive) {
  if (adaptive) {
    const Index first = position * slide.input / slide.output;
    return {first, first, pieces_in((position + 1) * slide.input, slide.output)};
  }
  const Index origin = slide.source(position, 0);
  return {origin, std::max<Index>(origin, 0), std::min(origin + slide.size, slide.input)};
}

// The usual window, 2 wide with no padding. Knowing its size lets the compiler unroll the taps.
bool is_pair(const Slide& slide) {
  return slide.size == 2 && slide.padding == 0;
}

Extent pair_extent(const Slide& slide, Index position, bool /*adaptive*/) {
  const Index origin = position * slide.stride;
  return {origin, origin, origin + 2};
}

// Calls `visit(offset in the input image, tap)` for each pixel of a window.
template <class Visit>
[[gnu::always_inline]] inline void for_each_tap(const PoolShape& shape, Extent rows, Extent columns,
                                                const Visit& visit) {
  const Slide& across = shape.window.columns;
  for (Index row = 0; row < rows.end - rows.first; ++row) {
    for (Index column = 0; column < columns.end - columns.first; ++column) {
      visit(
          ((rows.first + row) * across.input + columns.first + column) * shape.channels,
          (rows.first - rows.origin + row) * across.size + columns.first - columns.origin + column);
    }
  }
}

template <class T, auto Locate, class Visit>
[[gnu::always_inline]] inline void for_each_window(const PoolShape& shape, const Visit& visit) {
  for (Index row = 0; row < shape.window.rows.output; ++row) {
    const Extent rows = Locate(shape.window.rows, row, shape.adaptive);
    for_each_packet<T>(shape.channels, [&](Index channel, auto count) {
      Index output = row * shape.window.columns.output * shape.channels + channel;
      for (Index column = 0; column < shape.window.columns.output;
           ++column, output += shape.channels) {
        visit(rows, Locate(shape.window.columns, column, shape.adaptive), output, channel, count);
      }
    });
  }
}

// Calls `visit(rows, columns, offset in the output image, channel, count)` for each packet.
template <class T, class Visit>
[[gnu::always_inline]] inline void for_each_output(const PoolShape& shape, const Visit& visit) {
  if (!shape.adaptive && is_pair(shape.window.rows) && is_pair(shape.window.columns)) {
    for_each_window<T, pair_extent>(shape, visit);
  } else {
    for_each_window<T, extent_of>(shape, visit);
  }
}

// Calls `visit(offset of the input image, offset of the output image)`.
template <class Visit>
void for_each_image(const PoolShape& shape, const Visit& visit) {
  const Index input = shape.window.input_pixels() * shape.channels;
  const Index output = shape.window.output_pixels() * shape.channels;
  parallel_for(
      shape.images, 2 * input, [&](Index image) __attribute__((flatten)) {
        visit(image * input, image * output);
      });
}

bool tiles_exactly(const Slide& slide) {
  return slide.stride == slide.size && slide.padding == 0 &&
         slide.output * slide.size == slide.input;
}

}  // namespace

template <class T>
template <Isa>
void MaxPool<T>::run() const {
  for_each_image(shape, [this](Index input, Index output) {
    const MaxPool job = *this;  // a copy that no store can change
    for_each_output<T>(
        job.shape, [&](Extent rows, Extent columns, Index at, Index channel, Index count) {
          const Index first_tap = (rows.first - rows.origin) * job.shape.window.columns.size +
                                  columns.first - columns.origin;
          Packet<T> best = broadcast(-std::numeric_limits<T>::infinity());
          Packet<T> winner = broadcast(static_cast<T>(first_tap));
          for_each_tap(job.shape, rows, columns, [&](Index pixel, Index tap) {
            const Packet<T> value = load(job.x + input + pixel + channel, count);
            const auto wins = (value > best) | is_nan(value);
            winner = wins ? broadcast(static_cast<T>(tap)) : winner;
            best = wins ? value : best;
          });
          if (job.relu) {
            winner = best <= 0 ? broadcast<T>(-1) : winner;
            best = rectify(best);
          }
          store(job.y + output + at, best, count);
          store(job.winners + output + at, winner, count);
        });
  });
}

template <class T>
template <Isa>
void MaxPoolBackward<T>::run() const {
  // Where windows tile the image, each pixel is written once and needs no zero first.
  const bool once =
      !shape.adaptive && tiles_exactly(shape.window.rows) && tiles_exactly(shape.window.columns);
  for_each_image(shape, [this, once](Index input, Index output) {
    const MaxPoolBackward job = *this;
    if (!once) {
      vector(dx + input, shape.window.input_pixels() * shape.channels).setZero();
    }
    for_each_output<T>(
        job.shape, [&](Extent rows, Extent columns, Index at, Index channel, Index count) {
          const Packet<T> winner = load(job.winners + output + at, count);
          const Packet<T> gradient = load(job.dy + output + at, count);
          for_each_tap(job.shape, rows, columns, [&](Index pixel, Index tap) {
            T* place = job.dx + input + pixel + channel;
            const Packet<T> share = winner == static_cast<T>(tap) ? gradient : Packet<T>{};
            store(place, once ? share : share + load(place, count), count);
          });
        });
  });
}

template <class T>
template <Isa>
void AveragePool<T>::run() const {
  for_each_image(shape, [this](Index input, Index output) {
    const AveragePool job = *this;
    if (backward) {
      vector(to + input, shape.window.input_pixels() * shape.channels).setZero();
    }
    for_each_output<T>(
        job.shape, [&](Extent rows, Extent columns, Index at, Index channel, Index count) {
          const Index covered = (rows.end - rows.first) * (columns.end - columns.first);
          const auto area = static_cast<T>(job.shape.adaptive ? covered : job.shape.window.taps());
          if (job.backward) {
            const Packet<T> share = load(job.from + output + at, count) / area;
            for_each_tap(job.shape, rows, columns, [&](Index pixel, Index /*tap*/) {
              T* place = job.to + input + pixel + channel;
              store(place, share + load(place, count), count);
            });
          } else {
            Packet<T> sum{};
            for_each_tap(job.shape, rows, columns, [&](Index pixel, Index /*tap*/) {
              sum += load(job.from + input + pixel + channel, count);
            });
            store(job.to + output + at, sum / area, count);
          }
        });
  });
}

GRADUS_EMIT_FOR_FLOATS(MaxPool);
GRADUS_EMIT_FOR_FLOATS(MaxPoolBackward);
GRADUS_EMIT_FOR_FLOATS(AveragePool);

}  // namespace gradus::kernels
