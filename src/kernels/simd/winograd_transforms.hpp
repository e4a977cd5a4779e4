#pragma once

#include <array>

#include "kernels/simd/packet.hpp"

// Winograd's algorithm runs a filter g over 6 inputs d with only 6 products. A 3-tap filter gives
// 4 outputs that way, and a 5-tap filter gives 2:
//
//   y = combine(evaluate(g) / norms * expand(d))
//
// `evaluate` reads its values as a polynomial and takes it at the points 0, ±a, ±b and infinity.
// `combine` is its transpose, and `contract` is that of `expand`; the backward pass needs those.
// In two dimensions each transform runs down the columns and then along the rows.
namespace gradus::kernels {
inline namespace GRADUS_KERNEL_ISA {

inline constexpr Index winograd_points = 36;

// Inlined into the loops, a transform's 72 addresses would each be kept and updated on the stack.
template <class Visit, class... Arguments>
[[gnu::noinline, gnu::flatten]] void visit_packet(const Visit& visit,
                                                  const Arguments&... arguments) {
  Visit{visit}(arguments...);  // a copy that no store can change
}

template <class T>
struct WinogradTransforms {
  template <std::size_t Size>
  using Line = std::array<Packet<T>, Size>;

  // Closer to 1 than the textbook's 1 and 2, which makes the rounding error several times smaller.
  static constexpr T a = 0.625;
  static constexpr T b = 1.5;
  static constexpr T aa = a * a;
  static constexpr T bb = b * b;

  // For each point, the product of its distances from the others.
  static constexpr T norms[6] = {aa * bb,          2 * aa*(aa - bb), 2 * aa*(aa - bb),
                                 2 * bb*(bb - aa), 2 * bb*(bb - aa), 1};

  // Row i holds the coefficients of the polynomial that is zero at every point but the i-th.
  static constexpr auto expand = [](const Line<6>& d) -> Line<6> {
    const Packet<T> even_a = d[4] - bb * d[2];
    const Packet<T> odd_a = d[3] - bb * d[1];
    const Packet<T> even_b = d[4] - aa * d[2];
    const Packet<T> odd_b = d[3] - aa * d[1];
    return {d[4] - (aa + bb) * d[2] + aa * bb * d[0],
            even_a + a * odd_a,
            even_a - a * odd_a,
            even_b + b * odd_b,
            even_b - b * odd_b,
            d[5] - (aa + bb) * d[3] + aa * bb * d[1]};
  };

  static constexpr auto contract = [](const Line<6>& v) -> Line<6> {
    const Packet<T> even_a = v[1] + v[2];
    const Packet<T> odd_a = v[1] - v[2];
    const Packet<T> even_b = v[3] + v[4];
    const Packet<T> odd_b = v[3] - v[4];
    return {aa * bb * v[0],
            aa * bb * v[5] - a * bb * odd_a - b * aa * odd_b,
            -(aa + bb) * v[0] - bb * even_a - aa * even_b,
            a * odd_a + b * odd_b - (aa + bb) * v[5],
            v[0] + even_a + even_b,
            v[5]};
  };

  static constexpr auto evaluate = []<std::size_t Size>(const Line<Size>& c) -> Line<6> {
    // Horner's rule, over every other coefficient from `lowest`.
    const auto half = [&](int lowest, T square) {
      int power = lowest + (static_cast<int>(Size) - 1 - lowest) / 2 * 2;
      Packet<T> sum = c[power];
      for (power -= 2; power >= 0; power -= 2) {
        sum = sum * square + c[power];
      }
      return sum;
    };
    const Packet<T> even_a = half(0, aa);
    const Packet<T> even_b = half(0, bb);
    const Packet<T> odd_a = half(1, aa);
    const Packet<T> odd_b = half(1, bb);
    return {
        c[0],       even_a + a * odd_a, even_a - a * odd_a, even_b + b * odd_b, even_b - b * odd_b,
        c[Size - 1]};
  };

  template <std::size_t Size>
  static constexpr auto combine = [](const Line<6>& m) -> Line<Size> {
    Line<Size> y;
    T a_power = 1;
    T b_power = 1;
#pragma GCC unroll 6
    for (std::size_t i = 0; i < Size; ++i, a_power *= a, b_power *= b) {
      y[i] = i % 2 == 0 ? a_power * (m[1] + m[2]) + b_power * (m[3] + m[4])
                        : a_power * (m[1] - m[2]) + b_power * (m[3] - m[4]);
    }
    y.front() += m[0];
    y.back() += m[5];
    return y;
  };

  // Transforms the square that `read(row, column)` gives, and calls `write(row, column, packet)`.
  template <std::size_t Side, class Transform, class Read, class Write>
  [[gnu::always_inline]] static void square(Transform transform, const Read& read,
                                            const Write& write) {
    using Result = decltype(transform(Line<Side>()));
    constexpr int result_side = std::tuple_size_v<Result>;
    std::array<Result, Side> columns;
    Line<Side> line;
#pragma GCC unroll 6
    for (std::size_t column = 0; column < Side; ++column) {
#pragma GCC unroll 6
      for (std::size_t row = 0; row < Side; ++row) {
        line[row] = read(row, column);
      }
      columns[column] = transform(line);
    }
#pragma GCC unroll 6
    for (int row = 0; row < result_side; ++row) {
#pragma GCC unroll 6
      for (std::size_t column = 0; column < Side; ++column) {
        line[column] = columns[column][row];
      }
      const Result result = transform(line);
#pragma GCC unroll 6
      for (int column = 0; column < result_side; ++column) {
        write(row, column, result[column]);
      }
    }
  }
};

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
