// A task is one image. Channels lie side by side, so a packet holds one pixel's channels.
#include "kernels/pooling.hpp"

#include <utility>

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
void for_each_image(const PoolShape& shape, Resources resources, const Visit& visit) {
  const Index input = shape.window.input_pixels() * shape.channels;
  const Index output = shape.window.output_pixels() * shape.channels;
  resources.parallel_for(
      shape.images, 2 * input, [&](Index image) __attribute__((flatten)) {
        visit(image * input, image * output);
      });
}

// A running total rounds off more of each value as it grows, so no total takes more taps than this.
constexpr Index most_taps_in_a_sum = 256;

Index area_of(Extent rows, Extent columns) {
  return (rows.end - rows.first) * (columns.end - columns.first);
}

template <class T>
Packet<T> running_sum(const PoolShape& shape, const T* image, Extent rows, Extent columns,
                      Index count) {
  Packet<T> sum{};
  for_each_tap(shape, rows, columns,
               [&](Index pixel, Index /*tap*/) { sum += load(image + pixel, count); });
  return sum;
}

template <class T>
[[gnu::noinline, gnu::flatten]] Packet<T> sum_by_halves(const PoolShape& shape, const T* image,
                                                        Extent rows, Extent columns, Index count) {
  if (area_of(rows, columns) <= most_taps_in_a_sum) {
    return count == lanes<T> ? running_sum(shape, image, rows, columns, lanes<T>)
                             : running_sum(shape, image, rows, columns, count);
  }
  Extent& halved = rows.end - rows.first > 1 ? rows : columns;
  const Index middle = (halved.first + halved.end) / 2;
  const Index end = std::exchange(halved.end, middle);
  const Packet<T> first_half = sum_by_halves(shape, image, rows, columns, count);
  halved = {halved.origin, middle, end};
  return first_half + sum_by_halves(shape, image, rows, columns, count);
}

// Of any window along this axis, or one too many.
Index most_taps(const Slide& slide, bool adaptive) {
  return adaptive ? pieces_in(slide.input, slide.output) + 1 : slide.size;
}

// Padding counts too.
template <class T>
T divisor_of(const PoolShape& shape, Extent rows, Extent columns) {
  return static_cast<T>(shape.adaptive ? area_of(rows, columns) : shape.window.taps());
}

template <class T, auto Sum>
void average(const AveragePool<T>& pool) {
  for_each_image(pool.shape, pool.resources, [&pool](Index input, Index output) {
    const AveragePool<T> job = pool;
    for_each_output<T>(
        job.shape, [&](Extent rows, Extent columns, Index at, Index channel, Index count) {
          const Packet<T> sum = Sum(job.shape, job.from + input + channel, rows, columns, count);
          store(job.to + output + at, sum / divisor_of<T>(job.shape, rows, columns), count);
        });
  });
}

template <class T>
void spread_gradients(const AveragePool<T>& pool) {
  for_each_image(pool.shape, pool.resources, [&pool](Index input, Index output) {
    const AveragePool<T> job = pool;
    vector(job.to + input, job.shape.window.input_pixels() * job.shape.channels).setZero();
    for_each_output<T>(
        job.shape, [&](Extent rows, Extent columns, Index at, Index channel, Index count) {
          const Packet<T> share =
              load(job.from + output + at, count) / divisor_of<T>(job.shape, rows, columns);
          for_each_tap(job.shape, rows, columns, [&](Index pixel, Index /*tap*/) {
            T* place = job.to + input + pixel + channel;
            store(place, share + load(place, count), count);
          });
        });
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
  for_each_image(shape, resources, [this](Index input, Index output) {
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
  for_each_image(shape, {}, [this, once](Index input, Index output) {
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
  if (backward) {
    spread_gradients(*this);
  } else if (most_taps(shape.window.rows, shape.adaptive) *
                 most_taps(shape.window.columns, shape.adaptive) <=
             most_taps_in_a_sum) {
    average<T, running_sum<T>>(*this);
  } else {
    average<T, sum_by_halves<T>>(*this);
  }
}

GRADUS_EMIT_FOR_FLOATS(MaxPool);
GRADUS_EMIT_FOR_FLOATS(MaxPoolBackward);
GRADUS_EMIT_FOR_FLOATS(AveragePool);

}  // namespace gradus::kernels
