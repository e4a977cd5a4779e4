#pragma once

#include "kernels/simd/maps.hpp"

// One vector register of numbers, for the hand-tiled kernels. This is the only user of Eigen's
// internals. Packets also take the operators + - * < and ?: lane by lane.
namespace gradus::kernels {
inline namespace GRADUS_KERNEL_ISA {

template <class T>
using Packet = typename Eigen::internal::packet_traits<T>::type;

template <class T>
inline constexpr Index lanes = Eigen::internal::packet_traits<T>::size;

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int vector_registers = 32;
#else
inline constexpr int vector_registers = 16;
#endif

// `count` rounded up to whole packets.
template <class T>
constexpr Index padded(Index count) {
  return pieces_in(count, lanes<T>) * lanes<T>;
}

template <class T>
[[gnu::always_inline]] inline Packet<T> broadcast(T value) {
  return Eigen::internal::pset1<Packet<T>>(value);
}

template <class P>
[[gnu::always_inline]] inline P multiply_add(P a, P b, P c) {
  return Eigen::internal::pmadd(a, b, c);
}

// max(x, floor), except that NaN stays NaN.
template <class P>
[[gnu::always_inline]] inline P at_least(P x, P floor) {
  return floor > x ? floor : x;
}

template <class P>
[[gnu::always_inline]] inline P rectify(P x) {
  return at_least(x, P{});
}

template <class T>
[[gnu::always_inline]] inline Packet<T> load(const T* from) {
  return Eigen::internal::ploadu<Packet<T>>(from);
}

template <class T>
[[gnu::always_inline]] inline void store(T* to, Packet<T> value) {
  Eigen::internal::pstoreu(to, value);
}

// Reads at most `count` values; any other lanes are 0.
template <class T>
[[gnu::always_inline]] inline Packet<T> load(const T* from, Index count) {
  if (count >= lanes<T>) {
    return load(from);
  }
  if constexpr (Eigen::internal::unpacket_traits<Packet<T>>::masked_load_available) {
    using Mask = typename Eigen::internal::unpacket_traits<Packet<T>>::mask_t;
    return Eigen::internal::ploadu<Packet<T>>(from, static_cast<Mask>((1U << count) - 1));
  } else {
    T values[lanes<T>] = {};
    __builtin_memcpy(values, from, count * sizeof(T));
    return load(values);
  }
}

// Writes at most `count` values.
template <class T>
[[gnu::always_inline]] inline void store(T* to, Packet<T> value, Index count) {
  if (count >= lanes<T>) {
    return store(to, value);
  }
  if constexpr (Eigen::internal::unpacket_traits<Packet<T>>::masked_store_available) {
    using Mask = typename Eigen::internal::unpacket_traits<Packet<T>>::mask_t;
    Eigen::internal::pstoreu(to, value, static_cast<Mask>((1U << count) - 1));
  } else {
    T values[lanes<T>];
    store(values, value);
    __builtin_memcpy(to, values, count * sizeof(T));
  }
}

// Calls `body(count)`, with a constant if the packet is whole.
template <class T, class Body>
[[gnu::always_inline]] inline void with_count(Index count, const Body& body) {
  if (count >= lanes<T>) {
    body(std::integral_constant<Index, lanes<T>>());
  } else {
    body(count);
  }
}

// Calls `body(first, count)` for each packet of [0, total). The count is a constant for the whole
// packets, so only the last one pays for a partial load or store.
template <class T, class Body>
[[gnu::always_inline, gnu::flatten]] inline void for_each_packet(Index total, const Body& body) {
  Index first = 0;
  for (; first + lanes<T> <= total; first += lanes<T>) {
    body(first, std::integral_constant<Index, lanes<T>>());
  }
  if (first < total) {
    body(first, total - first);
  }
}

// to[c][r] = from[r][c], a square of registers at a time. Each stride is that between rows.
template <class T>
void transpose(const T* from, Index from_stride, Index rows, Index columns, T* to,
               Index to_stride) {
  for_each_packet<T>(rows, [&](Index row, auto height) {
    for_each_packet<T>(columns, [&](Index column, auto width) {
      Eigen::internal::PacketBlock<Packet<T>, lanes<T>> square;
#pragma GCC unroll 16
      for (Index r = 0; r < lanes<T>; ++r) {
        square.packet[r] =
            r < height ? load(from + (row + r) * from_stride + column, width) : Packet<T>{};
      }
      Eigen::internal::ptranspose(square);
#pragma GCC unroll 16
      for (Index c = 0; c < lanes<T>; ++c) {
        if (c < width) {
          store(to + (column + c) * to_stride + row, square.packet[c], height);
        }
      }
    });
  });
}

}  // namespace GRADUS_KERNEL_ISA
}  // namespace gradus::kernels
