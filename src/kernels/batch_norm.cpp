// A task is a block of rows that fits in the first-level cache. It goes down the block once for
// each packet of channels, with those channels' constants and sums in registers.
#include "kernels/batch_norm.hpp"

#include "kernels/reduce.hpp"
#include "kernels/simd/packet.hpp"

namespace gradus::kernels {
namespace {

Index block_rows(Index channels) {
  return std::clamp<Index>(rows_per_task(channels), 16, 256);
}

// Calls `visit(block, channel, count, offset of the first packet, rows)`.
template <class T, class Visit>
void for_each_strip(Index rows, Index channels, Resources resources, const Visit& visit) {
  const Index block = block_rows(channels);
  resources.parallel_chunks(rows, block, 3 * channels, [&](Index first, Index height) {
    const Visit local = visit;  // a copy that no store can change
    for_each_packet<T>(channels, [&](Index channel, Index count) {
      local(first / block, channel, count, first * channels + channel, height);
    });
  });
}

// The constants of one packet of channels.
template <class T>
struct Affine {
  Affine(const Normalization<T>& of, Index channel, Index count)
      : mean(load(of.mean + channel, count)),
        scale(load(of.scale + channel, count)),
        bias(load(of.bias + channel, count)) {}

  Packet<T> operator()(Packet<T> x) const { return multiply_add(x - mean, scale, bias); }

  Packet<T> mean, scale, bias;
};

}  // namespace

// Each block sums its distances from the mean of its first rows, which keeps the sums small however
// far the values are from zero. The blocks are then merged in double precision.
template <class T>
template <Isa>
void ChannelMoments<T>::run() const {
  const Index block = block_rows(channels);
  const Index blocks = pieces_in(rows, block);
  const Scratch<T> sums(3 * blocks * channels);
  T* const origins = sums.data();
  T* const distances = origins + blocks * channels;
  T* const squares = distances + blocks * channels;
  for_each_strip<T>(rows, channels, {},
                    [=, *this](Index index, Index channel, Index count, Index at, Index height) {
                      const Index sampled = std::min<Index>(height, 16);
                      Packet<T> origin{};
                      for (Index row = 0; row < sampled; ++row) {
                        origin += load(x + at + row * channels, count);
                      }
                      origin /= static_cast<T>(sampled);
                      store(origins + index * channels + channel, origin, count);
                      Packet<T> distance_sum{};
                      Packet<T> square_sum{};
                      for (Index row = 0; row < height; ++row, at += channels) {
                        const Packet<T> distance = load(x + at, count) - origin;
                        distance_sum += distance;
                        square_sum = multiply_add(distance, distance, square_sum);
                      }
                      store(distances + index * channels + channel, distance_sum, count);
                      store(squares + index * channels + channel, square_sum, count);
                    });

  const Scratch<double> totals(2 * channels);
  auto first_moment = vector(totals.data(), channels).setZero();
  auto second_moment = vector(totals.data() + channels, channels).setZero();
  const auto wide = [&](const T* values) {
    return vector(values, channels).template cast<double>();
  };
  for (Index index = 0; index < blocks; ++index) {
    const auto height = static_cast<double>(std::min(block, rows - index * block));
    const auto shift = wide(origins + index * channels) - wide(origins);
    const auto distance = wide(distances + index * channels);
    first_moment += distance + height * shift;
    second_moment += wide(squares + index * channels) + shift * (2 * distance + height * shift);
  }
  first_moment /= static_cast<double>(rows);
  second_moment /= static_cast<double>(rows);
  vector(mean, channels) = (wide(origins) + first_moment).template cast<T>();
  vector(variance, channels) = (second_moment - first_moment.square()).abs().template cast<T>();
}

template <class T>
template <Isa>
void BatchNorm<T>::run() const {
  for_each_strip<T>(of.rows, of.channels, resources,
                    [*this](Index /*block*/, Index channel, Index count, Index at, Index height) {
                      const Affine<T> affine(of, channel, count);
                      for (Index row = 0; row < height; ++row, at += of.channels) {
                        Packet<T> value = affine(load(of.x + at, count));
                        if (residual != nullptr) {
                          value += load(residual + at, count);
                        }
                        store(y + at, of.relu ? rectify(value) : value, count);
                      }
                    });
}

// With g the gradient behind the ReLU and x̂ the normalised input:
//   dbias = Σ g,   dweight = Σ g x̂,   dx = scale (g - mean of g - x̂ mean of g x̂)
template <class T>
template <Isa isa>
void BatchNormBackward<T>::run() const {
  const Index blocks = pieces_in(of.rows, block_rows(of.channels));
  const Scratch<T> sums(2 * blocks * of.channels);
  T* const bias_sums = sums.data();
  T* const weight_sums = bias_sums + blocks * of.channels;

  for_each_strip<T>(of.rows, of.channels, {},
                    [=, *this](Index block, Index channel, Index count, Index at, Index height) {
                      const Affine<T> affine(of, channel, count);
                      Packet<T> bias_sum{};
                      Packet<T> weight_sum{};
                      for (Index row = 0; row < height; ++row, at += of.channels) {
                        const Packet<T> x = load(of.x + at, count);
                        Packet<T> g = load(dy + at, count);
                        if (dresidual != nullptr) {
                          g = load(y + at, count) <= 0 ? Packet<T>{} : g;
                          store(dresidual + at, g, count);
                        } else if (of.relu) {
                          g = affine(x) <= 0 ? Packet<T>{} : g;  // cheaper than reading y
                        }
                        bias_sum += g;
                        weight_sum = multiply_add(g, x - affine.mean, weight_sum);
                      }
                      store(bias_sums + block * of.channels + channel, bias_sum, count);
                      store(weight_sums + block * of.channels + channel,
                            weight_sum * load(inverse_deviation + channel, count), count);
                    });
  Reduce<T>{Fold::sum, 1, blocks, of.channels, bias_sums, dbias}.template run<isa>();
  Reduce<T>{Fold::sum, 1, blocks, of.channels, weight_sums, dweight}.template run<isa>();
  if (dx == nullptr) {
    return;
  }

  const T share = batch_statistics ? 1 / static_cast<T>(of.rows) : 0;
  for_each_strip<T>(
      of.rows, of.channels, {},
      [=, *this](Index /*block*/, Index channel, Index count, Index at, Index height) {
        const Affine<T> affine(of, channel, count);
        const Packet<T> offset = share * load(dbias + channel, count);
        const Packet<T> slope =
            share * load(dweight + channel, count) * load(inverse_deviation + channel, count);
        for (Index row = 0; row < height; ++row, at += of.channels) {
          const Packet<T> x = load(of.x + at, count);
          Packet<T> g = load((dresidual != nullptr ? dresidual : dy) + at, count);
          if (dresidual == nullptr && of.relu) {
            g = affine(x) <= 0 ? Packet<T>{} : g;
          }
          store(dx + at, affine.scale * (g - offset - (x - affine.mean) * slope), count);
        }
      });
}

GRADUS_EMIT_FOR_FLOATS(ChannelMoments);
GRADUS_EMIT_FOR_FLOATS(BatchNorm);
GRADUS_EMIT_FOR_FLOATS(BatchNormBackward);

}  // namespace gradus::kernels
