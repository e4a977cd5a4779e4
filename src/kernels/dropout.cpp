#include "kernels/dropout.hpp"

#include "kernels/simd/maps.hpp"

namespace gradus::kernels {

template <class T>
template <Isa>
void Dropout<T>::run() const {
  constexpr Index chunk = 2048;
  const T scale = p < 1 ? static_cast<T>(1 / (1 - p)) : 0;
  const auto threshold = static_cast<std::uint32_t>(std::min(p * 0x1p32, 0x1p32 - 1));
  parallel_chunks(count, chunk, 4, [&](Index first, Index size) {
    std::uint32_t draws[chunk];  // two from each 64 random bits
    for (Index pair = 0; 2 * pair < size; ++pair) {
      const std::uint64_t bits = stream.bits(first / 2 + pair);
      __builtin_memcpy(draws + 2 * pair, &bits, sizeof(bits));
    }
    vector(out + first, size) =
        vector(in + first, size) * (vector(draws, size) >= threshold).template cast<T>() * scale;
  });
}

GRADUS_EMIT_FOR_FLOATS(Dropout);

}  // namespace gradus::kernels
