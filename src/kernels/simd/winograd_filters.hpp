#pragma once

#include "kernels/simd/winograd_tiles.hpp"

// Weights to Winograd's transformed filters U, the products with them, and their gradient back.
namespace gradus::kernels {
inline namespace GRADUS_KERNEL_ISA {

// Stores whole packets, since every row of V, M and U is padded.
template <class T, bool Accumulate>
struct PaddedOutput {
  T* data;
  Index stride;

  [[gnu::always_inline]] void operator()(Index row, Index column, Packet<T> sum,
                                         Index /*count*/) const {
    T* place = data + row * stride + column;
    store(place, Accumulate ? sum + load(place) : sum);
  }
};

// U lies in the panels that the register tile reads: [point, panel, input, output].
template <class T, Index Kernel>
class Filters {
 public:
  Filters(Index inputs, Index outputs)
      : inputs_(inputs),
        outputs_(outputs),
        width_(std::min(panel_width<T>, padded<T>(outputs))),
        point_size_(staggered<T>(pieces_in(outputs, width_) * inputs * width_)) {}

  Index size() const { return winograd_points * point_size_; }

  // From weight[Kernel, Kernel, inputs, outputs].
  void transform(const T* weight, T* u) const {
    for_each_packet([=, tap = inputs_ * outputs_, step = point_size_](Index in_weight, Index in_u,
                                                                      Index count) {
      Transforms::template square<Kernel>(
          Transforms::evaluate,
          [&](Index row, Index column) {
            return load(weight + (Kernel * row + column) * tap + in_weight, count);
          },
          [&](Index row, Index column, Packet<T> value) {
            store(u + (6 * row + column) * step + in_u, value * scale(row, column));
          });
    });
  }

  void restore_gradient(const T* du, T* dweight) const {
    for_each_packet([=, tap = inputs_ * outputs_, step = point_size_](Index in_weight, Index in_u,
                                                                      Index count) {
      Transforms::template square<6>(
          Transforms::template combine<Kernel>,
          [&](Index row, Index column) {
            return load(du + (6 * row + column) * step + in_u) * scale(row, column);
          },
          [&](Index row, Index column, Packet<T> value) {
            store(dweight + (Kernel * row + column) * tap + in_weight, value, count);
          });
    });
  }

  // M = V U, at one point.
  void multiply(const Points<T>& v, const T* u, Index point, const Points<T>& m) const {
    const Operand<T, Stride> rows{v.at(point), {v.stride}, {1}};
    for (Index column = 0; column < outputs_; column += width_) {
      const Panel<T> panel{u + offset(point, 0, column), width_, columns_from(column)};
      multiply_panel(rows, {0, v.tiles.size()}, {0, inputs_}, panel,
                     PaddedOutput<T, false>{m.at(point) + column, m.stride});
    }
  }

  // dU = V' dM at one point, or that added to dU.
  template <bool Accumulate>
  void correlate(const Points<T>& v, const Points<T>& dm, Index point, T* du) const {
    const Operand<T, Stride> transposed{v.at(point), {1}, {v.stride}};
    for (Index column = 0; column < outputs_; column += width_) {
      const Panel<T> panel{dm.at(point) + column, dm.stride, columns_from(column)};
      multiply_panel(transposed, {0, inputs_}, {0, v.tiles.size()}, panel,
                     PaddedOutput<T, Accumulate>{du + offset(point, 0, column), width_});
    }
  }

 private:
  using Transforms = WinogradTransforms<T>;

  static constexpr T scale(Index row, Index column) {
    return 1 / (Transforms::norms[row] * Transforms::norms[column]);
  }

  Index columns_from(Index column) const { return std::min(width_, outputs_ - column); }

  Index offset(Index point, Index input, Index output) const {
    return point * point_size_ + (output / panel_width<T> * inputs_ + input) * width_ +
           output % panel_width<T>;
  }

  // Calls `visit(offset in a tap of the weight, offset in a point of U, count)`.
  template <class Visit>
  void for_each_packet(const Visit& visit) const {
    constexpr Index inputs_per_task = 16;
    parallel_chunks(
        inputs_, inputs_per_task, winograd_points * outputs_, [&](Index first, Index count) {
          for (Index panel = 0; panel < outputs_; panel += width_) {
            for (Index input = first; input < first + count; ++input) {
              for (Index output = panel; output < panel + columns_from(panel); output += lanes<T>) {
                visit_packet(visit, input * outputs_ + output, offset(0, input, output),
                             outputs_ - output);
              }
            }
          }
        });
  }

  Index inputs_, outputs_, width_, point_size_;
};

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
